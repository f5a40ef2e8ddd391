"""Brings a database's tables up to this release."""

from pathlib import Path

import sqlalchemy as sa

from oddnodes.errors import StorageError
from oddnodes.store.database import Database
from oddnodes.store.tables import audit, identity, metadata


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


def identity_of(connection: sa.Connection) -> str | None:
    """Format 1 had none."""
    if not sa.inspect(connection).has_table(identity.name):
        return None
    return connection.scalar(sa.select(identity.c.id))


def was_used(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(audit.c.id).limit(1)) is not None
