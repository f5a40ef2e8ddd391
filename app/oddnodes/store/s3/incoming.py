"""Uploads that wait in the bucket, since the worker that reads them may be on another machine."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

from oddnodes.errors import StorageError
from oddnodes.store.failures import storage_errors
from oddnodes.store.incoming import INCOMING
from oddnodes.store.s3.storage import BucketStorage

_SECONDS_BETWEEN_SWEEPS = 60  # listings are charged for
# Files without a job may be an upload that another server is still handing over.
_ABANDONED_AFTER = timedelta(days=1)


class BucketIncoming:
    """As `Incoming`."""

    def __init__(
        self,
        storage: BucketStorage,
        is_awaited: Callable[[str], bool],
        has_job: Callable[[str], bool],
    ) -> None:
        self._storage, self._bucket, self._scratch = storage, storage.bucket, storage.scratch
        self._is_awaited, self._has_job = is_awaited, has_job
        self._handed_over: set[str] = set()
        self._next_sweep = 0.0

    def folder(self, job_id: str) -> Path:
        return self._scratch.root / job_id

    @contextmanager
    def receiving(self, job_id: str) -> Iterator[Path]:
        self._storage.check()  # before the body is read
        with self._scratch.folder(job_id) as folder:
            try:
                yield folder
            finally:
                if job_id in self._handed_over:
                    self._handed_over.remove(job_id)
                    with suppress(StorageError), storage_errors():  # then a sweep decides
                        if not self._is_awaited(job_id):
                            self.remove(job_id)

    def hand_over(self, job_id: str) -> None:
        for path in self.folder(job_id).glob("*"):
            self._handed_over.add(job_id)
            self._bucket.upload(path, f"{INCOMING}/{job_id}/{path.name}")

    @contextmanager
    def fetched(self, job_id: str) -> Iterator[Path]:
        with self._scratch.folder() as folder:
            self.copy_out(job_id, folder)
            yield folder

    def copy_out(self, job_id: str, folder: Path) -> None:
        for key in self._storage.keys_in(f"{INCOMING}/{job_id}"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._bucket.download(key, folder / Path(key).name)

    def remove(self, job_id: str) -> None:
        self._storage.remove_folder(f"{INCOMING}/{job_id}")

    def sweep(self) -> None:
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + _SECONDS_BETWEEN_SWEEPS
        waiting = list(self._bucket.objects(INCOMING))
        for job_id, objects in groupby(waiting, lambda one: Path(one.key).parent.name):
            age = datetime.now(UTC) - max(one.modified for one in objects)
            if (self._has_job(job_id) or age > _ABANDONED_AFTER) and not self._is_awaited(job_id):
                self.remove(job_id)
