"""What runs on a Dask worker. It needs no settings, no database and no storage.

Light, since `prepare` must run before the libraries that count their threads are imported.
"""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from oddnodes.errors import LimitError, unexpected

_THREAD_SETTINGS = ("LOKY_MAX_CPU_COUNT", "POLARS_MAX_THREADS")  # the first is `machine.cores`


@dataclass(frozen=True, repr=False)
class Parcel:
    """Dask neither looks inside it, nor prints users' data in its logs and its dashboard."""

    content: Any


@dataclass(frozen=True, repr=False)
class Answer:
    """An error comes back as a value, or the worker would log its message."""

    value: Any
    error: Exception | None
    memory: int  # of the worker, in bytes


class WorkerLostError(Exception):
    """A worker has gone, with whatever it held."""


@cache
def release() -> str:
    """Functions are sent by name, so a worker with other code could give other results."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


def prepare(dask_worker: Any) -> str:
    for variable in _THREAD_SETTINGS:
        os.environ.setdefault(variable, str(dask_worker.state.nthreads))
    return release()


def run(work: Parcel, item: Parcel) -> Answer:
    return _answer(lambda: work.content(item.content))


class Host:
    """An actor that holds one replica. If Dask makes it anew after a death, it is empty."""

    def __init__(self) -> None:
        self._held: list[object] = []

    def make(self, make: Parcel) -> Answer:
        return _answer(lambda: self._held.append(make.content()))

    def call(self, call: Parcel) -> Answer:
        if not self._held:
            return Answer(None, WorkerLostError(), 0)
        method, arguments = call.content
        return _answer(lambda: method(self._held[0], *arguments))

    def clear(self) -> Answer:
        return _answer(self._held.clear)


def _answer(work: Callable[[], Any]) -> Answer:
    value: Any = None
    error: Exception | None = None
    try:
        value = work()
    except MemoryError:
        error = LimitError("A Dask worker ran out of memory. Give the workers more.")
    except BaseException as raised:  # a panic of Polars is no Exception
        error = unexpected(raised, "A Dask worker's log")
    usage = psutil.Process().memory_info()
    return Answer(value, error, usage.rss - getattr(usage, "shared", 0))
