"""Brings a database's tables up to this release."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from oddnodes.errors import StorageError
from oddnodes.store.database import Database
from oddnodes.store.tables import audit, discards, identity, metadata, resources


@dataclass(frozen=True)
class State:
    """What a database of any release says of itself."""

    is_set_up: bool = False
    identity: str | None = None  # format 1 had none
    storage_url: str | None = None  # None where its files lie in folders
    was_used: bool = False
    has_files: bool = False


def migrate(database: Database) -> None:
    from alembic import command, config, util

    options = config.Config()
    folder = Path(__file__).with_name("migrations")
    options.set_main_option("script_location", str(folder).replace("%", "%%"))
    with database.unhurried.begin() as connection:
        if database.embedded:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # The driver starts no transaction for DDL, so a crash would leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        if sa.inspect(connection).has_table("alembic_version") and not exists(connection):
            raise StorageError(
                f"The database {database.name} holds another program's tables. Give oddnodes one of"
                " its own in ODDNODES_DATABASE_URL."
            )
        options.attributes["connection"] = connection
        try:
            command.upgrade(options, "head")
        except util.CommandError as error:
            raise StorageError(f"The database is from a later release: {error}") from error


def create_disposable(database: Database) -> None:
    """For SQLite that no later release will open. It spares Alembic's time, and its log lines."""
    with database.engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        metadata.create_all(connection)


def exists(connection: sa.Connection) -> bool:
    """Whether any release has set this database up."""
    return {"resources", "discards", "api_keys"} <= set(sa.inspect(connection).get_table_names())


def state_of(database: Database) -> State:
    """Changes nothing."""
    if database.file and not database.file.exists():
        return State()
    with database.engine.connect() as connection:
        if not exists(connection):
            return State()

        def has_rows(table: sa.Table) -> bool:
            return connection.scalar(sa.select(table.c.id).limit(1)) is not None

        own: Mapping[Any, Any] = {}
        if sa.inspect(connection).has_table(identity.name):
            every_column = sa.select(sa.text("*")).select_from(identity)
            own = connection.execute(every_column).mappings().first() or {}
        has_files = has_rows(resources) or has_rows(discards)
        return State(True, own.get("id"), own.get("storage_url"), has_rows(audit), has_files)


def record_storage_url(database: Database, url: str) -> None:
    with database.durable.begin() as transaction:
        transaction.execute(sa.update(identity).values(storage_url=url))
