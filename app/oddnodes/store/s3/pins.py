"""Files and folders that one process is using, and that another must not remove meanwhile."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4


@contextmanager
def pinned(path: Path) -> Iterator[Path]:
    """Raises FileNotFoundError if it has gone."""
    with _locked(path, fcntl.LOCK_SH):
        yield path


def remove_unless_pinned(path: Path) -> bool:
    with suppress(BlockingIOError, FileNotFoundError), _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    return not path.exists()


class Scratch:
    """Folders that last for one block. A sweep removes those of a process that was killed."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def folder(self, name: str | None = None) -> Iterator[Path]:
        path = self.root / (name or uuid4().hex)
        with ExitStack() as held:
            while True:  # a sweep may take it before it is pinned
                path.mkdir(mode=0o700, parents=True)
                with suppress(FileNotFoundError):
                    held.enter_context(pinned(path))
                    break
            held.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def sweep(self) -> None:
        for path in self.root.glob("*"):
            remove_unless_pinned(path)


@contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        if not os.path.samestat(os.fstat(descriptor), path.stat()):
            raise FileNotFoundError(path)
        yield
    finally:
        os.close(descriptor)
