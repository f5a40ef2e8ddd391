"""What has been loaded from files, within a memory limit."""

import gc
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from oddnodes.store.files import MAP_FROM_BYTES

Value = TypeVar("Value")

_MOST_ENTRIES = 256
_COLLECTED_FROM_BYTES = 32 * 2**20
_ENTRIES_OF_A_CALL = 5  # at most, such as a graph, its scores and their reasons


@dataclass
class _Entry:
    paths: list[Path]
    is_pinned: bool
    size: int = 0
    value: Any = None
    loading: threading.Lock = field(default_factory=threading.Lock)


class Sources(Protocol):
    """What the cache asks about the files that its entries came from."""

    def size_of(self, path: Path) -> int: ...

    def deleted(self, paths: Collection[Path]) -> set[Path]: ...


class _OnDisk:
    def size_of(self, path: Path) -> int:
        with suppress(FileNotFoundError):
            return path.stat().st_size
        return 0

    def deleted(self, paths: Collection[Path]) -> set[Path]:
        return {path for path in paths if not path.exists()}


class Cache:
    """The least recently used entries go first. By default one weighs as much as its files."""

    def __init__(self, most_bytes: int, sources: Sources | None = None) -> None:
        self._most_bytes, self._sources = most_bytes, sources or _OnDisk()
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._dropped_bytes = 0  # since the last collection
        self.erasures = 0

    @property
    def size(self) -> int:
        return sum(entry.size for entry in list(self._entries.values()))

    def peek(self, key: Hashable) -> Any:
        """The value if it is loaded, else None. Never waits for a load."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key].value

    def get(
        self,
        key: Hashable,
        paths: list[Path],
        load: Callable[[], Value],
        weigh: Callable[[Value], int] | None = None,
        *,
        pin: bool = False,
    ) -> Value:
        """A pinned entry counts towards the limit, but never goes for want of room."""
        with self._lock:
            if (entry := self._entries.get(key)) is None or entry.paths != paths:
                entry = self._entries[key] = _Entry(paths, pin)
            self._entries.move_to_end(key)
        with entry.loading:
            if entry.value is None:
                entry.value = load()
                entry.size = (
                    weigh(entry.value)
                    if weigh
                    else self.mapped(sum(map(self._sources.size_of, paths)))
                )
                self._shrink()
            return entry.value

    def mapped(self, size: int) -> int:
        """What so many mapped bytes weigh. In full, one call's files could push each other out."""
        return min(size, max(self._most_bytes // _ENTRIES_OF_A_CALL, MAP_FROM_BYTES))

    def drop_deleted(self) -> None:
        """A mapped file takes up its disk space until every process has let go of it."""
        with self._lock:
            entries = list(self._entries.items())
        deleted = self._sources.deleted({path for _, entry in entries for path in entry.paths})
        for key, entry in entries:
            if not deleted.isdisjoint(entry.paths):
                with self._lock:
                    self._entries.pop(key, None)
                    self._dropped_bytes += entry.size

    def collect(self) -> None:
        """Free what was dropped. Reasons' caches refer to themselves, and so keep their graph."""
        if self._dropped_bytes >= _COLLECTED_FROM_BYTES:
            self._dropped_bytes = 0
            gc.collect()

    def notice_erasures(self, done: int) -> None:
        """Told by each read of a resource's row, so that nothing older than the row is used."""
        if done > self.erasures:
            self.clear()
            self.erasures = done

    def clear(self) -> None:
        with self._lock:
            self._dropped_bytes += self.size
            self._entries.clear()

    def _shrink(self) -> None:
        with self._lock:
            loose = deque(key for key, entry in self._entries.items() if not entry.is_pinned)
            # The newest entry stays whatever its size, or each call would load it again.
            while len(loose) > (1 if self.size > self._most_bytes else _MOST_ENTRIES):
                self._dropped_bytes += self._entries.pop(loose.popleft()).size
