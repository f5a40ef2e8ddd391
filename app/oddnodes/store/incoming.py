"""Uploaded files, from their first byte until their job has read them."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from oddnodes.errors import StorageError
from oddnodes.store.failures import storage_errors

INCOMING = "incoming"


class Incoming:
    def __init__(self, root: Path, is_awaited: Callable[[str], bool]) -> None:
        self._root = root
        self._is_awaited = is_awaited

    def folder(self, graph_id: str) -> Path:
        return self._root / graph_id

    @contextmanager
    def receiving(self, graph_id: str) -> Iterator[Path]:
        """A folder that outlives the block only if a job is by then waiting for it."""
        self.folder(graph_id).mkdir(mode=0o700, parents=True)
        with self._lock(graph_id):
            try:
                yield self.folder(graph_id)
            finally:
                with suppress(StorageError), storage_errors():  # then a sweep decides
                    self._remove_unless_awaited(graph_id)

    def hand_over(self, graph_id: str) -> None:
        """Put what has been received where every worker can read it, as it already is here."""

    @contextmanager
    def fetched(self, graph_id: str) -> Iterator[Path]:
        """The folder, for its job."""
        yield self.folder(graph_id)

    def copy_out(self, graph_id: str, folder: Path) -> None:
        for path in filter(Path.is_file, self.folder(graph_id).glob("*")):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.name)

    def remove(self, graph_id: str) -> None:
        shutil.rmtree(self.folder(graph_id), ignore_errors=True)

    def sweep(self) -> None:
        """Remove what a killed server left. The lock tells that from another server's upload."""
        for lock in self._root.glob("*/lock"):
            with suppress(Timeout, FileNotFoundError), self._lock(lock.parent.name):
                self._remove_unless_awaited(lock.parent.name)

    def _remove_unless_awaited(self, graph_id: str) -> None:
        if not self._is_awaited(graph_id):
            self.remove(graph_id)

    def _lock(self, graph_id: str) -> FileLock:
        return FileLock(self.folder(graph_id) / "lock", timeout=0, thread_local=False)


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
