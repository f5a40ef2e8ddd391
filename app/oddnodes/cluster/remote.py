"""What runs on a Dask worker. It needs no settings, no database and no storage.

Light, since `prepare` must run before the libraries that count their threads are imported.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from oddnodes import machine
from oddnodes.errors import LimitError, unexpected

_THREAD_SETTINGS = ("LOKY_MAX_CPU_COUNT", "POLARS_MAX_THREADS")  # the first is `machine.cores`
_MOST_SECONDS_IN_LINE = 600
_THREAD = ThreadPoolExecutor(1)  # for all replicas, whose kernels use the worker's other threads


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
    return machine.digest_of_code(Path(__file__).parents[1])


def prepare(dask_worker: Any) -> str:
    for variable in _THREAD_SETTINGS:
        os.environ.setdefault(variable, str(dask_worker.state.nthreads))
    return release()


def run(work: Parcel, item: Parcel) -> Answer:
    return _answer(lambda: work.content(item.content))


class Host:
    """An actor that holds one replica. Calls may overtake each other, and run in their turn."""

    def __init__(self) -> None:
        self._held: list[object] = []
        self._turns: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)

    def make(self, make: Parcel) -> Answer:
        return _answer(lambda: self._held.append(make.content()))

    async def call(self, turn: int, call: Parcel) -> Answer:
        try:
            if turn and self._held:
                # If the job was killed while an earlier call was on its way, that never comes.
                await asyncio.wait_for(self._turns[turn].wait(), _MOST_SECONDS_IN_LINE)
        except TimeoutError:
            self._held.clear()
        answer = Answer(None, WorkerLostError(), 0)
        if self._held:  # else the pass was given up, or Dask has made this host anew
            method, arguments = call.content
            work = partial(method, self._held[0], *arguments)
            answer = await asyncio.get_running_loop().run_in_executor(_THREAD, _answer, work)
        self._turns.pop(turn, None)
        self._turns[turn + 1].set()
        return answer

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
    return Answer(value, error, machine.held_bytes())
