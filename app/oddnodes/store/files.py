"""Immutable files, each named by its SHA-256. Nothing else in the store touches them.

A file lies in its resource's folder. A part of a graph lies in one folder that all graphs share,
and its name in `Resource.files` has a slash, as in `transfers/0`.
"""

import hashlib
import mmap
import os
import shutil
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import joblib
import numpy as np

from oddnodes.errors import StorageError
from oddnodes.settings import Settings
from oddnodes.store.part_users import PartUsers
from oddnodes.store.resources import Kind, Resource

FORMAT = 2

# A mapped file holds a file descriptor, which only pays for large files.
_MAP_FROM_BYTES = 32 * 2**20


class Files:
    def __init__(self, settings: Settings, users: PartUsers) -> None:
        self._settings, self._users = settings, users

    def write(self, resource: Resource, content: Any, part: str = "") -> str:
        """Store plain data durably, and return the digest to record."""
        stored = {"format": FORMAT, "versions": _versions(), "content": content}
        return self.write_bytes(resource, lambda file: joblib.dump(stored, file), part)

    def write_bytes(self, resource: Resource, dump: Callable[[BinaryIO], object], part: str) -> str:
        folder = self._folder(resource.kind, resource.id)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = folder / f"{uuid4().hex}.partial"
        try:
            with partial.open("wb") as file, ThreadPoolExecutor(1) as background:
                dump(file)
                file.flush()
                hashed = background.submit(sha256, partial)
                if not part.startswith("index/"):  # which can be built again, and is large
                    os.fsync(file.fileno())
                digest = hashed.result()
            path = self._path(resource, part, digest)
            if _is_shared(part):
                # Claimed first, so that deleting another graph with this part cannot take it.
                self.claim(resource, {part: digest})
                path.parent.mkdir(mode=0o700, exist_ok=True)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return digest

    def claim(self, resource: Resource, parts: dict[str, str]) -> None:
        """Keep these parts of another graph for as long as the resource exists."""
        names = {self._path(resource, part, digest).name for part, digest in parts.items()}
        self._users.add(resource.id, names)

    def read(self, resource: Resource, part: str) -> Any:
        # Loading runs pickle, so nothing is loaded that we did not write.
        path = self.verified(resource, part)
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size < _MAP_FROM_BYTES:
                    stored = joblib.load(file)
                else:
                    whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
                    stored = _within(whole, joblib.load(path, mmap_mode="r"))
        except FileNotFoundError as error:
            raise _unreadable(resource, "missing") from error
        if stored["format"] > FORMAT:
            raise StorageError(f"{resource.id} was stored by a later release. Upgrade oddnodes.")
        return stored["content"]

    def verified(self, resource: Resource, part: str) -> Path:
        """Where to read a file whose content matches its digest."""
        path = self.path(resource, part)
        try:
            if sha256(path) != resource.files[part]:
                raise _unreadable(resource, "damaged")
        except FileNotFoundError as error:
            raise _unreadable(resource, "missing") from error
        return path

    def path(self, resource: Resource, part: str) -> Path:
        return self._path(resource, part, resource.files[part])

    def has_any(self, resource: Resource) -> bool:
        """Whether its job has written or claimed a file."""
        folder = self._folder(resource.kind, resource.id)
        return any(folder.glob("*")) or bool(self._users.of(resource.id))

    def remove(self, kind: Kind, resource_id: str, *, keep: Collection[str] = ()) -> None:
        """All but the files with the digests `keep`, and the parts that other graphs use."""
        folder, keep = self._folder(kind, resource_id), set(keep)
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
        for path in folder.glob("*"):
            if path.stem not in keep:
                path.unlink(missing_ok=True)
        if names := {name for name in self._users.of(resource_id) if Path(name).stem not in keep}:
            with self._users.releasing(resource_id, names) as unused:
                for name in unused:
                    (self._settings.data_dir / "parts" / name).unlink(missing_ok=True)

    def _path(self, resource: Resource, part: str, digest: str) -> Path:
        name = f"{digest}.parquet" if part.startswith("transfers/") else f"{digest}.joblib"
        if _is_shared(part):
            return self._settings.data_dir / "parts" / name
        return self._folder(resource.kind, resource.id) / name

    def _folder(self, kind: Kind, resource_id: str) -> Path:
        root = self._settings.models_dir if kind == "models" else self._settings.data_dir / kind
        return root / resource_id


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
