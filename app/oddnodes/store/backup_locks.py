"""While a backup runs, no process removes a stored file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout


class BackupLocks:
    """A file is removed only after the commit that frees it, and only if no lock is held then.

    So a snapshot of the database that is taken under a lock lists no file that will go.
    """

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir

    @contextmanager
    def holding(self) -> Iterator[None]:
        path = self._folder / f"backup-{uuid4().hex}.lock"
        with FileLock(path):
            try:
                yield
            finally:
                path.unlink(missing_ok=True)

    def any_held(self) -> bool:
        for path in self._folder.glob("backup-*.lock"):
            try:
                with FileLock(path, timeout=0):
                    path.unlink(missing_ok=True)  # a killed backup left it
            except Timeout:
                return True
        return False
