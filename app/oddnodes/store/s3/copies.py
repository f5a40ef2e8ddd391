"""This machine's copies of stored files, within a limit. All its processes share them."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from oddnodes.store.s3.pins import Scratch, pinned, remove_unless_pinned

# Trimming looks at every copy, so a process trims only after adding this share of the limit.
_SHARE_BETWEEN_TRIMS = 0.05


class Copies:
    """The least recently used go first, but none while it is being read."""

    def __init__(self, root: Path, most_bytes: int, scratch: Scratch) -> None:
        self.root, self._most_bytes, self._scratch = root, most_bytes, scratch
        self._added_bytes = 0

    @contextmanager
    def reading(self, key: str, fetch: Callable[[Path], None]) -> Iterator[Path]:
        path = self.root / key
        with ExitStack() as held:
            while not _pin(held, path):
                with self._scratch.folder() as folder:
                    fetch(folder / "fetched")
                    held.enter_context(pinned(folder / "fetched"))
                    self.add(folder / "fetched", key)
            os.utime(path)
            yield path

    def add(self, file: Path, key: str) -> None:
        path = self.root / key
        # A link, unlike a rename, leaves alone a copy that another process has pinned.
        with suppress(FileExistsError, FileNotFoundError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.hardlink_to(file)
        self._added_bytes += file.stat().st_size
        if self._added_bytes > self._most_bytes * _SHARE_BETWEEN_TRIMS:
            self.trim()

    def keys(self) -> list[str]:
        return [
            f"{Path(folder).relative_to(self.root)}/{name}"
            for folder, _, names in os.walk(self.root)
            for name in names
        ]

    def drop(self, keys: Collection[str]) -> None:
        for key in keys:
            self._drop(self.root / key)

    def trim(self) -> None:
        self._added_bytes, copies = 0, []
        for path in map(self.root.joinpath, self.keys()):
            with suppress(FileNotFoundError):
                status = path.stat()
                copies.append((status.st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in copies) - self._most_bytes
        for _, size, path in sorted(copies):
            if excess > 0 and self._drop(path):
                excess -= size

    def _drop(self, path: Path) -> bool:
        dropped = remove_unless_pinned(path)
        with suppress(OSError):  # unless it has more
            path.parent.rmdir()
        return dropped


def _pin(held: ExitStack, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return bool(held.enter_context(pinned(path)))
    return False
