"""Immutable files, each named by its SHA-256. Nothing else in the store touches them.

A file lies in its resource's folder. A part of a graph lies in one folder that all graphs share,
and its name in `Resource.files` has a slash, as in `transfers/0`.
"""

import hashlib
import mmap
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import joblib
import numpy as np

from oddnodes.errors import StorageError
from oddnodes.store.part_users import PartUsers
from oddnodes.store.resources import Kind, Resource
from oddnodes.store.storage import PARTS, Storage

FORMAT = 2

# A mapped file holds a file descriptor, which only pays for large files.
MAP_FROM_BYTES = 32 * 2**20


class Files:
    def __init__(self, storage: Storage, users: PartUsers) -> None:
        self._storage, self._users = storage, users

    def write(self, resource: Resource, content: Any, part: str = "") -> str:
        """Store plain data durably, and return the digest to record."""
        stored = {"format": FORMAT, "versions": _versions(), "content": content}
        return self.write_bytes(resource, lambda file: joblib.dump(stored, file), part)

    def write_bytes(self, resource: Resource, dump: Callable[[BinaryIO], object], part: str) -> str:
        with self._storage.drafting(f"{resource.kind}/{resource.id}") as draft:
            with draft.open("wb") as file, ThreadPoolExecutor(1) as background:
                dump(file)
                file.flush()
                hashed = background.submit(sha256, draft)
                if not part.startswith("index/"):  # which can be built again, and is large
                    os.fsync(file.fileno())
                digest = hashed.result()
            if _is_shared(part):
                # Claimed first, so that deleting another graph with this part cannot take it.
                self.claim(resource, {part: digest})
            self._storage.put(draft, _key(resource, part, digest))
        return digest

    def claim(self, resource: Resource, parts: dict[str, str]) -> None:
        """Keep these parts of another graph for as long as the resource exists."""
        names = {_name(part, digest) for part, digest in parts.items()}
        self._users.add(resource.id, names)

    def read(self, resource: Resource, part: str) -> Any:
        # Loading runs pickle, so nothing is loaded that we did not write.
        with self.verified(resource, part) as path, path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < MAP_FROM_BYTES:
                stored = joblib.load(file)
            else:
                whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
                stored = _within(whole, joblib.load(path, mmap_mode="r"))
        if stored["format"] > FORMAT:
            raise StorageError(f"{resource.id} was stored by a later release. Upgrade oddnodes.")
        return stored["content"]

    @contextmanager
    def verified(self, resource: Resource, part: str) -> Iterator[Path]:
        """Where to read a file whose content matches its digest."""
        key = key_of(resource, part)
        try:
            for _ in range(2):
                with self._storage.reading(key) as path:
                    if sha256(path) == resource.files[part]:
                        yield path
                        return
                if not self._storage.drop_copy(key):
                    break
        except FileNotFoundError as error:
            raise _unreadable(resource, "missing") from error
        raise _unreadable(resource, "damaged")

    def for_scanning(self, resource: Resource, part: str) -> Path | BinaryIO:
        """Not checked against its digest."""
        return self._storage.for_scanning(key_of(resource, part))

    def path(self, resource: Resource, part: str) -> Path:
        """What the cache knows the file by. To read it, use `verified`."""
        return self._storage.path(key_of(resource, part))

    def are_stored(self, resources: Iterable[Resource]) -> bool:
        return self._storage.has_all({key_of(one, part) for one in resources for part in one.files})

    def has_any(self, resource: Resource) -> bool:
        """Whether its job has written or claimed a file."""
        folder = f"{resource.kind}/{resource.id}"
        return bool(self._storage.keys_in(folder) or self._users.of(resource.id))

    def remove(self, kind: Kind, resource_id: str, *, keep: Collection[str] = ()) -> None:
        """All but the files with the digests `keep`, and the parts that other graphs use."""
        storage, folder, keep = self._storage, f"{kind}/{resource_id}", set(keep)
        if keep:
            storage.remove([key for key in storage.keys_in(folder) if Path(key).stem not in keep])
        else:
            storage.remove_folder(folder)
        if names := {name for name in self._users.of(resource_id) if Path(name).stem not in keep}:
            with self._users.releasing(resource_id, names) as unused:
                storage.remove([f"{PARTS}/{name}" for name in unused])


def key_of(resource: Resource, part: str) -> str:
    return _key(resource, part, resource.files[part])


def _key(resource: Resource, part: str, digest: str) -> str:
    folder = PARTS if _is_shared(part) else f"{resource.kind}/{resource.id}"
    return f"{folder}/{_name(part, digest)}"


def _name(part: str, digest: str) -> str:
    return f"{digest}.parquet" if part.startswith("transfers/") else f"{digest}.joblib"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_shared(part: str) -> bool:
    return "/" in part


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("oddnodes", "numpy", "lightgbm")}


def _unreadable(resource: Resource, state: str) -> StorageError:
    return StorageError(
        f"A stored file of {resource.id} is {state}. Restore it from a backup, or delete the"
        " resource and create it again."
    )


def _within(whole: mmap.mmap, value: Any) -> Any:
    """Plain arrays on one mapping. joblib's own index slowly, and each holds a descriptor."""
    if isinstance(value, dict):
        return {name: _within(whole, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_within(whole, item) for item in value)
    if isinstance(value, np.memmap):
        return np.ndarray(value.shape, value.dtype, whole, value.offset, value.strides)
    return value
