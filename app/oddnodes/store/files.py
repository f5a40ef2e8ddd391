"""Immutable files of plain data: one folder for each resource, each file named by its SHA-256."""

import hashlib
import os
import shutil
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import joblib
import numpy as np

from oddnodes.core.types import Plain
from oddnodes.errors import StorageError
from oddnodes.settings import Settings
from oddnodes.store.resources import Kind, Resource

FORMAT = 1

# Each mapped array holds a file descriptor, which only pays for large files.
_MAP_FROM_BYTES = 32 * 2**20


class Files:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def write(self, resource: Resource, content: Plain) -> str:
        """Store `content` durably, and return the digest to record."""
        folder = self._folder(resource.kind, resource.id)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = folder / f"{uuid4().hex}.partial"
        try:
            with partial.open("wb") as file, ThreadPoolExecutor(1) as background:
                joblib.dump({"format": FORMAT, "versions": _versions(), "content": content}, file)
                file.flush()
                synced = background.submit(os.fsync, file.fileno())
                digest = sha256(partial)
                synced.result()
            partial.replace(folder / f"{digest}.joblib")
        finally:
            partial.unlink(missing_ok=True)
        return digest

    def read(self, resource: Resource, part: str) -> Plain:
        path = self.path(resource, part)
        try:
            # Loading runs pickle, so nothing is loaded that we did not write.
            if sha256(path) != resource.files[part]:
                raise _unreadable(resource, "damaged")
            mapped = path.stat().st_size >= _MAP_FROM_BYTES
            stored = joblib.load(path, mmap_mode="c" if mapped else None)
        except FileNotFoundError as error:
            raise _unreadable(resource, "missing") from error
        if stored["format"] > FORMAT:
            raise StorageError(f"{resource.id} was stored by a later release. Upgrade oddnodes.")
        return _without_memmap_class(stored["content"]) if mapped else stored["content"]

    def path(self, resource: Resource, part: str) -> Path:
        return self._folder(resource.kind, resource.id) / f"{resource.files[part]}.joblib"

    def remove(self, kind: Kind, resource_id: str, *, keep: Collection[str] = ()) -> None:
        folder = self._folder(kind, resource_id)
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
        for path in folder.glob("*"):
            if path.stem not in keep:
                path.unlink(missing_ok=True)

    def _folder(self, kind: Kind, resource_id: str) -> Path:
        root = self._settings.models_dir if kind == "models" else self._settings.data_dir / kind
        return root / resource_id


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("oddnodes", "numpy", "lightgbm")}


def _unreadable(resource: Resource, state: str) -> StorageError:
    return StorageError(
        f"A stored file of {resource.id} is {state}. Restore it from a backup, or delete the"
        " resource and create it again."
    )


def _without_memmap_class(value: Any) -> Any:
    """The same memory as plain arrays, which index several times faster."""
    if isinstance(value, dict):
        return {name: _without_memmap_class(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_memmap_class(item) for item in value]
    return np.asarray(value) if isinstance(value, np.memmap) else value
