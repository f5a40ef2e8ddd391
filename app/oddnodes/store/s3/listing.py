"""Which stored files the database still needs. Thus a machine learns of others' deletions."""

from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa

from oddnodes.store.database import Database
from oddnodes.store.resources import UNFINISHED
from oddnodes.store.storage import PARTS
from oddnodes.store.tables import part_users, resources

_ROWS_AT_ONCE = 500


def unlisted(database: Database, keys: Collection[str]) -> set[str]:
    """A job that is under way has listed nothing yet, and needs all of its folder."""
    paths = {key: PurePosixPath(key) for key in keys}
    parts = {path.name for path in paths.values() if path.parent.name == PARTS}
    users = sa.select(part_users.c.name).distinct()
    used = {row.name for row in _rows(database, users, part_users.c.name, parts)}
    owners = {path.parent.name for path in paths.values()}
    jobs = sa.select(resources.c.id, resources.c.status, resources.c.files)
    rows = list(_rows(database, jobs, resources.c.id, owners))
    unfinished = {row.id for row in rows if row.status in UNFINISHED}
    listed = {(row.id, digest) for row in rows for digest in row.files.values()}

    def is_needed(path: PurePosixPath) -> bool:
        if path.parent.name == PARTS:
            return path.name in used
        return path.parent.name in unfinished or (path.parent.name, path.stem) in listed

    return {key for key, path in paths.items() if not is_needed(path)}


def _rows(
    database: Database, query: sa.Select[Any], column: sa.Column[str], values: set[str]
) -> Iterator[Any]:
    ordered = sorted(values)
    for first in range(0, len(ordered), _ROWS_AT_ONCE):
        yield from database.rows(query.where(column.in_(ordered[first : first + _ROWS_AT_ONCE])))
