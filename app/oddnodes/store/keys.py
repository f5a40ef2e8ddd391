"""API keys, kept as digests."""

from dataclasses import dataclass

import sqlalchemy as sa

from oddnodes.store.database import Database
from oddnodes.store.tables import api_keys, now

_HOLDER = sa.select(api_keys.c.name, api_keys.c.role).where(
    api_keys.c.digest == sa.bindparam("key"), api_keys.c.revoked_at.is_(None)
)


@dataclass(frozen=True)
class Key:
    name: str
    role: str
    created_at: str
    revoked_at: str | None


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._holder = database.look_up(_HOLDER)

    def add(self, name: str, role: str, digest: str, *, replace: bool = False) -> bool:
        """False if the name is taken. `replace` swaps in a new key, but revives no revoked one."""
        key = {"role": role, "digest": digest, "created_at": now(), "revoked_at": None}
        insert = self._database.insert(api_keys).values(name=name, **key)
        if not replace:
            return self._database.change(insert.on_conflict_do_nothing())
        return self._database.change(
            insert.on_conflict_do_update(
                index_elements=["name"], set_=key, where=api_keys.c.digest != digest
            )
        )

    def holder(self, digest: str) -> tuple[str, str] | None:
        return self._holder(digest)

    def all(self) -> list[Key]:
        shown = (column for column in api_keys.c if column is not api_keys.c.digest)
        query = sa.select(*shown).order_by(api_keys.c.name)
        return [Key(**row._asdict()) for row in self._database.rows(query)]

    def revoke(self, name: str) -> bool:
        revoked_at = sa.func.coalesce(api_keys.c.revoked_at, now())
        return self._database.change(
            sa.update(api_keys).filter_by(name=name).values(revoked_at=revoked_at)
        )
