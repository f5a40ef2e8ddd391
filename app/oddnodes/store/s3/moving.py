"""Moves the files of a data folder and a model folder into a bucket."""

import hashlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from oddnodes.errors import ConflictError, InvalidInputError, StorageError
from oddnodes.settings import Settings
from oddnodes.store import schema
from oddnodes.store.failures import setup_errors
from oddnodes.store.files import key_of, sha256
from oddnodes.store.folder import DATABASE_ID, FROM_BUCKET
from oddnodes.store.incoming import INCOMING
from oddnodes.store.resources import Resource
from oddnodes.store.s3 import ownership
from oddnodes.store.s3.bucket import Bucket
from oddnodes.store.storage import PARTS
from oddnodes.store.store import Store


@dataclass(frozen=True)
class Moved:
    files: int
    size: int
    incomplete: list[str]  # resources with a file that was already missing


def move_to_bucket(settings: Settings) -> Moved:
    """Nothing is removed until all has been read back, so it can be run again after any fault."""
    if not settings.storage_url:
        raise InvalidInputError("Set ODDNODES_STORAGE_URL to s3://bucket/prefix first.")
    bucket = Bucket(settings.storage_url, settings.storage_timeout_seconds)
    store = Store(settings.model_copy(update={"storage_url": None}))
    database, state = store.database, store.checked_database()
    if not (state.is_set_up and settings.data_dir.is_dir()):
        raise StorageError(f"Nothing is stored in {settings.data_dir}. Check ODDNODES_DATA_DIR.")
    ownership.check_database(bucket, database.name, state.identity, has_files=False)
    restored = settings.data_dir / FROM_BUCKET
    if restored.exists() and bucket.has(DATABASE_ID):
        raise StorageError(
            f"{bucket.url} is in use, and this restored database would remove its newer files."
            " Set ODDNODES_STORAGE_URL to an empty prefix."
        )
    with ExitStack() as held, setup_errors(database.name):
        for path in settings.data_dir.glob("workers/*.lock"):
            if not (lock := store.locks.try_take(f"workers/{path.stem}")):
                raise ConflictError(f"Worker {path.stem!r} is running. Stop the service first.")
            held.enter_context(lock)
        schema.migrate(database)
        if not state.storage_url:  # or its deletions are still to do in a bucket
            store.sweep()
        resources = list(store.erasures.resources())
        uploads = [f"{INCOMING}/{each.id}" for each in resources if not each.finished]
        # The parts go last, since a start tells by them that a move was cut short.
        folders = [*map(_folder, resources), *uploads, PARTS]
        keys = {key for folder in folders for key in store.storage.keys_in(folder)}
        paths = {key: store.storage.path(key) for key in keys if _is_kept(store.storage.path(key))}
        incomplete = [each.id for each in resources if not _is_whole(each, paths, bucket)]
        if incomplete and not paths and state.storage_url:
            raise StorageError(
                f"This database's files are already in {state.storage_url}. To move them again,"
                " restore a backup."
            )
        if incomplete and not paths:
            raise StorageError(
                f"{settings.data_dir} holds none of this database's files. Check ODDNODES_DATA_DIR"
                " and ODDNODES_MODELS_DIR."
            )
        size = sum(_upload(bucket, path, key) for key, path in paths.items())
        restored.unlink(missing_ok=True)
        ownership.record_database(bucket, database.name, str(schema.state_of(database).identity))
        schema.record_storage_url(database, bucket.url)
        for folder in folders:
            store.storage.remove_folder(folder)
    return Moved(len(paths), size, incomplete)


def _folder(resource: Resource) -> str:
    return f"{resource.kind}/{resource.id}"


def _is_kept(path: Path) -> bool:
    return path.is_file() and path.suffix != ".partial" and path.name != "lock"


def _is_whole(resource: Resource, paths: dict[str, Path], bucket: Bucket) -> bool:
    keys = (key_of(resource, part) for part in resource.files)
    return all(key in paths or bucket.has(key) for key in keys)


def _upload(bucket: Bucket, path: Path, key: str) -> int:
    read_back = hashlib.sha256()
    with bucket.explaining_failures():
        bucket.upload(path, key)
        for chunk in bucket.chunks(key):
            read_back.update(chunk)
    if read_back.hexdigest() != sha256(path):
        raise StorageError(f"{bucket.url}/{key} differs from what was sent. Nothing was removed.")
    return path.stat().st_size
