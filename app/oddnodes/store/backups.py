"""A copy of the database as of one moment, with every file that it lists."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from oddnodes.errors import InvalidInputError, StorageError
from oddnodes.settings import Settings
from oddnodes.store.database import Database
from oddnodes.store.files import key_of, sha256
from oddnodes.store.folder import DATABASE_ID, FROM_BUCKET, make_private_folder
from oddnodes.store.incoming import INCOMING
from oddnodes.store.resources import Resource
from oddnodes.store.storage import Folders, Storage
from oddnodes.store.store import Store
from oddnodes.store.tables import resources

_KEY_FILES = ("api-key", "demo-key")


@dataclass(frozen=True)
class Backup:
    database: Path
    resources: int
    damaged: list[str]  # resources with a file that was already missing or damaged


def back_up(settings: Settings, target: Path) -> Backup:
    store = Store(settings)
    if not store.is_set_up():
        raise StorageError(f"Nothing is stored in {settings.data_dir}. Check ODDNODES_DATA_DIR.")
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InvalidInputError(f"{target} is not an empty folder. Each backup needs its own.")
    copy = settings.model_copy(
        update={"data_dir": target / "data", "models_dir": target / "models"}
    )
    for folder in (target, copy.data_dir, copy.models_dir):
        make_private_folder(folder)
    if settings.storage_url:
        (copy.data_dir / FROM_BUCKET).touch()
    embedded = store.database.embedded
    database = copy.data_dir / "oddnodes.db" if embedded else target / "database.dump"
    partial = database.with_suffix(".partial")
    with store.backup_locks.holding():
        rows = (_copy_sqlite if embedded else _dump_postgres)(store.database, partial)
        stored = [Resource(**row._asdict()) for row in rows]
        _copy_unlisted_files(store, copy.data_dir, stored)
        damaged = _copy_listed_files(store.storage, Folders(copy), stored)
    _flush(partial)
    partial.replace(database)  # last, so that a backup that was cut short cannot be restored
    return Backup(database, len(stored), damaged)


def _copy_sqlite(database: Database, path: Path) -> list[sa.Row]:
    # One read transaction. SQLite's backup call starts again whenever another process writes.
    with database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(path),))
    copy = sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)
    with copy.connect() as connection:
        return list(connection.execute(sa.select(resources)))


def _dump_postgres(database: Database, path: Path) -> list[sa.Row]:
    if not shutil.which("pg_dump"):
        raise StorageError("A backup of Postgres needs pg_dump, of the server's version or later.")
    url = sa.make_url(database.url)
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    password = {"PGPASSWORD": url.password} if url.password else {}  # kept out of `ps`
    with database.unhurried.connect() as connection:
        connection.execution_options(isolation_level="REPEATABLE READ")
        snapshot = connection.scalar(sa.select(sa.func.pg_export_snapshot()))
        options = ["--format=custom", f"--snapshot={snapshot}", f"--file={path}", "--no-password"]
        dump = subprocess.run(
            ["pg_dump", *options, address],
            env=os.environ | password,
            capture_output=True,
            text=True,
        )
        if dump.returncode:
            raise StorageError(dump.stderr.strip())
        return list(connection.execute(sa.select(resources)))


def _copy_unlisted_files(store: Store, target: Path, stored: list[Resource]) -> None:
    """The folder's own few files, and the uploads that jobs have yet to read."""
    for name in (DATABASE_ID, *_KEY_FILES):
        if (store.folder.path / name).is_file():
            _flush(shutil.copyfile(store.folder.path / name, target / name))
    for resource in stored:
        if not resource.finished:
            store.incoming.copy_out(resource.id, target / INCOMING / resource.id)
    for path in target.glob(f"{INCOMING}/*/*"):
        _flush(path)


def _copy_listed_files(storage: Storage, copy: Folders, stored: list[Resource]) -> list[str]:
    @cache  # graphs share parts
    def copied_whole(key: str) -> bool:
        target = copy.path(key)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            storage.copy_out(key, target)
        except FileNotFoundError:
            return False
        _flush(target)
        return sha256(target) == target.stem

    whole = {one.id: [copied_whole(key_of(one, part)) for part in one.files] for one in stored}
    return [resource_id for resource_id, files in whole.items() if not all(files)]


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
