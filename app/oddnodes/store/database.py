"""The connection to SQLite or Postgres, and what differs between them."""

import errno
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json, to_json
from sqlalchemy.dialects import postgresql, sqlite

from oddnodes.errors import DiskFullError, StorageError
from oddnodes.settings import Settings

Transaction = sa.Connection

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DISK_FULL = "The disk is full. Free some space, or delete graphs and models, and try again."


class Page(NamedTuple):
    items: list[Any]
    total: int


class Database:
    def __init__(self, settings: Settings) -> None:
        default = sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "oddnodes.db"))
        url = sa.make_url(settings.database_url or default)
        self.embedded = url.get_backend_name() == "sqlite"
        if not self.embedded:
            url = url.set(drivername="postgresql+psycopg")
        self.url = url.render_as_string(hide_password=False)
        self.engine = sa.create_engine(
            url,
            hide_parameters=True,  # they hold node ids, which must stay out of logs
            pool_size=10,
            max_overflow=-1 if self.embedded else 10,
            pool_pre_ping=not self.embedded,
            json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
            json_deserializer=from_json,
        )
        self._reading = threading.Lock()
        if self.embedded:
            sa.event.listen(self.engine, "connect", _configure_sqlite)

    def migrate(self) -> None:
        from alembic import command, config, util

        options = config.Config()
        folder = Path(__file__).with_name("migrations")
        options.set_main_option("script_location", str(folder).replace("%", "%%"))
        with self.engine.begin() as connection:
            if self.embedded:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                # The driver starts no transaction for DDL, so a crash would leave half a schema.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            options.attributes["connection"] = connection
            try:
                command.upgrade(options, "head")
            except util.CommandError as error:
                raise StorageError(f"The database is from a later release: {error}") from error

    def rows(self, query: sa.Executable, **parameters: Any) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query, parameters).all())

    def row(self, query: sa.Executable, **parameters: Any) -> Any:
        return next(iter(self.rows(query, **parameters)), None)

    def look_up(self, query: sa.Select[Any] | sa.CompoundSelect[Any]) -> Callable[[str], Any]:
        """A function from the query's `:key` to its first row, for what every scoring call reads.

        On SQLite it goes straight to the driver: SQLAlchemy would take ten times the query's time.
        """
        if not self.embedded:
            return lambda key: self.row(query, key=key)
        compiled = query.compile(dialect=sqlite.dialect(paramstyle="named"))
        sql, constants = str(compiled), dict(compiled.construct_params({"key": ""}))

        def first_row(key: str) -> Any:
            with self._reading:
                rows = self._reader.execute(sql, constants | {"key": key}).fetchall()
            return rows[0] if rows else None

        return first_row

    @cached_property
    def _reader(self) -> Any:
        connection = self.engine.raw_connection()
        connection.detach()
        return connection.dbapi_connection

    def page(self, query: sa.Select[Any], offset: int, limit: int) -> Page:
        count = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
        return Page(self.rows(query.offset(offset).limit(limit)), self.row(count)[0])

    def change(self, statement: sa.Executable) -> bool:
        """Run one statement, and say whether it touched a row."""
        with self.engine.begin() as transaction:
            return (
                transaction.execute(statement.execution_options(preserve_rowcount=True)).rowcount
                > 0
            )

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that takes ON CONFLICT."""
        return sqlite.insert(table) if self.embedded else postgresql.insert(table)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in (
        "busy_timeout=30000",
        "foreign_keys=ON",
        "synchronous=NORMAL",
        "secure_delete=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn a full disk or a lost database into an error that the caller can act on."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise DiskFullError(_DISK_FULL) from error
        raise
    except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
        cause = error.__cause__
        if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
            raise DiskFullError(_DISK_FULL) from error
        raise StorageError("The database is not available. Try again later.") from error
