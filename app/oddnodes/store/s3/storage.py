"""Stored files in a bucket, read through this machine's copies."""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from oddnodes import machine
from oddnodes.errors import BucketUnavailableError
from oddnodes.settings import Settings
from oddnodes.store.folder import DATABASE_ID
from oddnodes.store.s3.bucket import Bucket
from oddnodes.store.s3.copies import Copies
from oddnodes.store.s3.pins import Scratch

_PROBE = "probe"
_SECONDS_BETWEEN_TRIES = 0.5
_REQUESTS_AT_ONCE = 16


class BucketStorage:
    """`unlisted` picks the keys that no resource needs. A write waits `patience` seconds."""

    def __init__(
        self,
        bucket: Bucket,
        settings: Settings,
        unlisted: Callable[[Collection[str]], set[str]],
        patience: float,
    ) -> None:
        self.bucket, self._unlisted, self._patience = bucket, unlisted, patience
        # Sweeps empty both, so their names are none that a data folder would have already.
        self.scratch = Scratch(settings.data_dir / "s3-scratch")
        self._copies = Copies(
            settings.data_dir / "s3-cache", settings.storage_cache_bytes, self.scratch
        )

    def path(self, key: str) -> Path:
        return self._copies.root / key

    @contextmanager
    def drafting(self, folder: str) -> Iterator[Path]:
        with self.scratch.folder() as scratch:
            yield scratch / "draft"

    def put(self, draft: Path, key: str) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                self.bucket.upload(draft, key)
                return self._copies.add(draft, key)
            except BucketUnavailableError:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(_SECONDS_BETWEEN_TRIES)

    def reading(self, key: str) -> AbstractContextManager[Path]:
        return self._copies.reading(key, partial(self.bucket.download, key))

    def for_scanning(self, key: str) -> BinaryIO:
        """An open file outlasts its copy. A graph may have thousands."""
        machine.raise_open_file_limit()
        with self.reading(key) as path:
            return path.open("rb")

    def drop_copy(self, key: str) -> bool:
        self.path(key).unlink(missing_ok=True)
        return True

    def copy_out(self, key: str, target: Path) -> None:
        self.bucket.download(key, target)

    def has_all(self, keys: Collection[str]) -> bool:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return all(pool.map(self.bucket.has, keys))

    def keys_in(self, folder: str) -> list[str]:
        return [one.key for one in self.bucket.objects(folder)]

    def remove(self, keys: Collection[str]) -> None:
        self.bucket.remove(keys)
        self._copies.drop(keys)

    def remove_folder(self, folder: str) -> None:
        self.remove(self.keys_in(folder))

    def check(self) -> None:
        self.bucket.has(DATABASE_ID)

    def check_writable(self) -> None:
        self.bucket.write(_PROBE, b"")
        self.bucket.remove([_PROBE])

    def trim_copies(self) -> None:
        self.scratch.sweep()
        self._copies.drop(self._unlisted(self._copies.keys()))
        self._copies.trim()

    # A missing copy says nothing of its file, so the memory's cache asks these two.

    def size_of(self, path: Path) -> int:
        with suppress(FileNotFoundError):
            return path.stat().st_size
        with suppress(FileNotFoundError, BucketUnavailableError):
            return self.bucket.describe(self._key(path)).size
        return 0

    def deleted(self, paths: Collection[Path]) -> set[Path]:
        return set(map(self.path, self._unlisted(set(map(self._key, paths)))))

    def _key(self, path: Path) -> str:
        return path.relative_to(self._copies.root).as_posix()
