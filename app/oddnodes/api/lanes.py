"""Bounded queues, so that one kind of work can neither starve the others nor fill the memory."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from oddnodes.errors import OverloadedError, UnavailableError
from oddnodes.service.faults import storage_errors

Result = TypeVar("Result")

_MOST_SECONDS_IN_LINE = 60


class Places:
    """A number of places, and a line of limited length in front of them."""

    def __init__(self, work: str, places: int, most_waiting: int) -> None:
        self.work = work
        self.waiting = 0
        self._most_waiting = most_waiting
        self._free = asyncio.Semaphore(places)

    @property
    def full(self) -> bool:
        return self._free.locked()

    async def take(self) -> None:
        if not self.full:
            await self._free.acquire()
            return
        self.waiting += 1
        try:
            async with asyncio.timeout(
                _MOST_SECONDS_IN_LINE if self.waiting <= self._most_waiting else 0
            ):
                await self._free.acquire()
        except TimeoutError:
            raise OverloadedError(f"Too many {self.work} are waiting. Try again soon.") from None
        finally:
            self.waiting -= 1

    def give_back(self) -> None:
        self._free.release()


class Lane(Places):
    """Each place is a thread. Work that is cancelled while in line never starts."""

    def __init__(self, work: str, threads: int, most_waiting: int) -> None:
        super().__init__(work, threads, most_waiting)
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix=work)

    async def run(self, work: Callable[[], Result]) -> Result:
        with storage_errors():
            return await asyncio.shield(await self._start(work))

    async def _start(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        await self.take()
        running = asyncio.get_running_loop().run_in_executor(self._threads, work)
        running.add_done_callback(self._on_end)
        return running

    def _on_end(self, ended: asyncio.Future[Result]) -> None:
        self.give_back()
        ended.exception()  # or one that nobody awaits would be logged, with its message


class DatabaseLane(Lane):
    """For a few rows. While any such work is overdue, more is refused at once."""

    def __init__(self, work: str, threads: int, most_waiting: int, seconds: float) -> None:
        super().__init__(work, threads, most_waiting)
        self._seconds = seconds
        self._overdue: set[object] = set()

    async def run(self, work: Callable[[], Result]) -> Result:
        if self._overdue:
            raise UnavailableError
        running = None
        try:
            async with asyncio.timeout(self._seconds):
                running = await self._start(work)
                with storage_errors():
                    return await asyncio.shield(running)
        except TimeoutError:
            if running is not None:
                self._overdue.add(running)
                running.add_done_callback(self._overdue.discard)
            raise UnavailableError from None
