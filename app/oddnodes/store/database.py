"""The connection to SQLite or Postgres, and what differs between them."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json, to_json
from sqlalchemy.dialects import postgresql, sqlite

from oddnodes.errors import InvalidInputError
from oddnodes.settings import Settings
from oddnodes.store.tables import discards

Transaction = sa.Connection


class Page(NamedTuple):
    items: list[Any]
    total: int


class Database:
    def __init__(self, settings: Settings) -> None:
        self._seconds = settings.database_timeout_seconds
        self._url = _parse_url(settings)
        self.embedded = self._url.get_backend_name() == "sqlite"
        self.url = self._url.render_as_string(hide_password=False)
        self.engine = self._create_engine(self._seconds)
        self._reading = threading.Lock()

    @property
    def name(self) -> str:
        """For messages, so without the password."""
        url = self._url
        return f"{url.database}" + (f" on {url.host}" if url.host else "")

    @property
    def file(self) -> Path | None:
        return Path(self._url.database or "") if self.embedded else None

    @cached_property
    def unhurried(self) -> sa.Engine:
        """For statements that grow with the data, which have no time limit."""
        return self.engine if self.embedded else self._create_engine(None)

    @cached_property
    def durable(self) -> sa.Engine:
        """Its commits outlast a power cut, as those of Postgres always do."""
        if not self.embedded:
            return self.engine
        engine = self._create_engine(self._seconds)
        sa.event.listen(engine, "connect", lambda sql, _: sql.execute("PRAGMA synchronous=FULL"))
        return engine

    def patient_engine(self, stopping: threading.Event) -> sa.Engine:
        """Its connections wait for the end of an outage, and are made as soon as it is over."""
        return self._create_engine(self._seconds, stopping)

    def check_writable(self) -> None:
        self.change(sa.delete(discards).where(sa.false()))

    def _create_engine(
        self, seconds: float | None, retry_until: threading.Event | None = None
    ) -> sa.Engine:
        engine = sa.create_engine(
            self._url,
            hide_parameters=True,  # they hold node ids, which must stay out of logs
            pool_size=10,
            max_overflow=-1 if self.embedded else 20,
            pool_timeout=self._seconds,
            pool_pre_ping=not self.embedded,
            json_serializer=as_json_text,
            json_deserializer=from_json,
        )
        if self.embedded:
            sa.event.listen(engine, "connect", self._configure_sqlite)
        else:
            from oddnodes.store import postgres

            postgres.supervise(engine, seconds, retry_until)
        return engine

    def _configure_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = "IMMEDIATE"
        for pragma in (
            f"busy_timeout={self._seconds * 1000:.0f}",
            "foreign_keys=ON",
            "synchronous=NORMAL",
            "secure_delete=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")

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
        return self.sqlite_connection("busy_timeout=50")  # a writer never holds it up

    def sqlite_connection(self, *pragmas: str) -> Any:
        """One of the driver's own, outside the pool."""
        connection = self.engine.raw_connection()
        connection.detach()
        driver: Any = connection.dbapi_connection
        for pragma in pragmas:
            driver.execute(f"PRAGMA {pragma}")
        return driver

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


def as_json_text(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _parse_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "oddnodes.db"))
    with suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(settings.database_url)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "sqlite" and url.database:
            return url
    raise InvalidInputError("ODDNODES_DATABASE_URL: write it as postgresql://user@host/database.")
