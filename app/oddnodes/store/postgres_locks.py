"""Locks for processes that share no folder. Each lasts as long as a connection of its own."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from oddnodes.errors import UnavailableError
from oddnodes.store.database import Database
from oddnodes.store.locks import HeldLock, Locks

_BACKUP = "backup"

# So that the locks of a machine that has vanished go within half a minute, and no others do.
_SESSION = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    " SET idle_session_timeout = 0"
)
_HOLDERS = sa.text(
    "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database"
    " WHERE locktype = 'advisory' AND datname = current_database()"
    " AND (CAST(classid AS bigint) << 32 | CAST(objid AS bigint)) = :number"
)


class PostgresLocks(Locks):
    def __init__(self, database: Database) -> None:
        self._database = database

    def try_take(self, name: str) -> HeldLock | None:
        session = _Session(self._database)
        if session.select(sa.func.pg_try_advisory_lock(_number(name))):
            return session
        session.release()
        return None


class PostgresBackupLocks:
    """As `BackupLocks`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def holding(self) -> Iterator[None]:
        with _Session(self._database) as session:
            session.select(sa.func.pg_advisory_lock_shared(_number(_BACKUP)))
            yield
            session.check()

    def any_held(self) -> bool:
        return bool(self._database.row(_HOLDERS, number=_number(_BACKUP))[0])


class _Session(HeldLock):
    def __init__(self, database: Database) -> None:
        self._in_use = threading.Lock()
        self._connection = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._connection.detach()
        self._connection.exec_driver_sql(_SESSION)

    def select(self, value: sa.ColumnElement) -> object:
        with self._in_use:
            if self._connection.closed:
                raise UnavailableError
            try:
                return self._connection.scalar(sa.select(value))
            except sa.exc.DBAPIError as error:
                self._connection.close()  # or it would connect again, without the lock
                raise UnavailableError from error

    def check(self) -> None:
        self.select(sa.true())

    def release(self) -> None:
        with suppress(UnavailableError):
            self.select(sa.func.pg_advisory_unlock_all())
        with self._in_use:
            self._connection.close()


def _number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
