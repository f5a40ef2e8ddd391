"""The upgrade of a format 1 folder, killed before each of its statements in turn."""

import multiprocessing
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from oddnodes.settings import Settings
from oddnodes.store.store import Store
from oddnodes.store.tables import metadata


def upgrade(settings, fatal_statement):
    store, statements = Store(settings), count()

    @sa.event.listens_for(store.database.engine, "before_cursor_execute")
    def die(connection, cursor, statement, *_):
        if not statement.startswith("PRAGMA") and next(statements) == fatal_statement:
            signal.raise_signal(signal.SIGKILL)

    store.set_up()


def tables(folder):
    """Each table's and index's definition, and each table's rows."""
    with closing(sqlite3.connect(folder / "oddnodes.db")) as database:
        database.row_factory = sqlite3.Row
        schema = database.execute("SELECT name, type, sql FROM sqlite_master").fetchall()
        rows = {
            name: list(map(dict, database.execute(f'SELECT * FROM "{name}"')))
            for name, kind, _ in schema
            if kind == "table"
        }
    return {name: sql for name, _, sql in schema}, rows


def test_a_killed_upgrade_changes_all_or_nothing_and_the_next_start_completes_it(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    settings = Settings(data_dir=tmp_path / "data", models_dir=tmp_path / "models")
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "alembic.command"])
    before, after_kills = tables(settings.data_dir), []
    for fatal_statement in count():
        process = processes.Process(target=upgrade, args=(settings, fatal_statement))
        process.start()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            break
        after_kills.append(tables(settings.data_dir))

    assert process.exitcode == 0
    _, rows = after = tables(settings.data_dir)
    assert metadata.tables.keys() <= rows.keys()
    assert len(after_kills) > len(rows.keys() - before[1].keys())
    assert after_kills == [before] * (len(after_kills) - 1) + [after]
    for name in before[1].keys() - {"alembic_version"}:
        for old, new in zip(before[1][name], rows[name], strict=True):
            assert old.items() <= new.items(), name
