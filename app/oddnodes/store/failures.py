"""Failures of the disk and the database, as errors that a caller can act on."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from oddnodes.errors import DiskFullError, StorageError, UnavailableError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a quota, and no room for its shared memory, as I/O errors.
_NO_ROOM_IN_SQLITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_NO_ROOM_IN_POSTGRES, _NOT_GRANTED_IN_POSTGRES = "53100", "42501"

_DISK_FULL = "The disk is full. Free some space, or delete graphs and models, and try again."


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise DiskFullError(_DISK_FULL) from error
        raise
    except (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.OperationalError) as error:
        cause = getattr(error, "orig", error)
        if (
            getattr(cause, "sqlite_errorcode", None) in _NO_ROOM_IN_SQLITE
            or getattr(cause, "sqlstate", None) == _NO_ROOM_IN_POSTGRES
        ):
            raise DiskFullError(_DISK_FULL) from error
        if isinstance(error, sa.exc.DBAPIError) and not (
            isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
        ):
            raise
        raise UnavailableError from error


@contextmanager
def setup_errors(database: str) -> Iterator[None]:
    """For the operator. No customer data is under way, so the driver's own words can be shown."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        hint = "Check ODDNODES_DATABASE_URL, and that the database is up and has room."
        if getattr(error.orig, "sqlstate", None) == _NOT_GRANTED_IN_POSTGRES:
            hint = "Its user needs CREATE on the database, and on its schema `public`."
        raise StorageError(f"The database {database} cannot be used: {cause}. {hint}") from error
