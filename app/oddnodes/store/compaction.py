"""Writes a database anew, since a changed row's old content stays in its free space and its log."""

from collections.abc import Callable
from contextlib import closing

import sqlalchemy as sa

from oddnodes.store.database import Database

TABLES_WITH_IDS = ("resources", "audit", "monitor_log", "cases", "case_transfers", "legal_holds")

_OLDER_SNAPSHOTS = sa.text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND age(backend_xmin) > age(CAST(:transaction AS xid))"
)


def compact(database: Database, pause: Callable[[], None]) -> None:
    """Writers wait meanwhile. `pause` is called while a reader still needs the old content."""
    (_compact_sqlite if database.embedded else _compact_postgres)(database, pause)


def _compact_sqlite(database: Database, pause: Callable[[], None]) -> None:
    with closing(database.sqlite_connection()) as connection:
        connection.execute("VACUUM")
        connection.execute("PRAGMA busy_timeout=200")  # while it waits, nobody can write
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            pause()


def _compact_postgres(database: Database, pause: Callable[[], None]) -> None:
    with database.unhurried.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # The planner's statistics hold samples of the rows, so they come after ANALYZE.
        for statement in (
            f"VACUUM (FULL, ANALYZE) {', '.join(TABLES_WITH_IDS)}",
            "VACUUM FULL pg_catalog.pg_statistic",
        ):
            now = connection.scalar(sa.text("SELECT CAST(xid(pg_current_xact_id()) AS text)"))
            while connection.scalar(_OLDER_SNAPSHOTS, {"transaction": now}):
                pause()
            connection.exec_driver_sql(statement)
