"""Locks between processes. Each goes when its holder dies."""

import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

SETUP = "setup"  # held while a process sets up what several share, such as the schema
ERASURE = "erasure"  # held by whoever rewrites rows that otherwise never change

_SECONDS_BETWEEN_TRIES = 0.05


class HeldLock(ABC):
    @abstractmethod
    def check(self) -> None:
        """Raises UnavailableError if an outage has taken the lock away."""

    @abstractmethod
    def release(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Locks(ABC):
    @abstractmethod
    def try_take(self, name: str) -> HeldLock | None: ...

    def take(self, name: str) -> HeldLock:
        # Waiting inside Postgres would keep a snapshot, on which the holder's migration waits.
        while not (lock := self.try_take(name)):
            time.sleep(_SECONDS_BETWEEN_TRIES)
        return lock


class FileLocks(Locks):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def try_take(self, name: str) -> HeldLock | None:
        lock = FileLock(self._folder / f"{name}.lock", thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            return None
        return _HeldFile(lock)


class _HeldFile(HeldLock):
    def __init__(self, lock: FileLock) -> None:
        self._lock = lock

    def check(self) -> None:
        pass

    def release(self) -> None:
        self._lock.release()
