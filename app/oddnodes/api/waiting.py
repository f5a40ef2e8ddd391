"""Waiting for jobs to end, and for callers to leave."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

from oddnodes.errors import OddnodesError

Result = TypeVar("Result")


async def unless_abandoned(request: Request, work: Coroutine[Any, Any, Result]) -> Result:
    """Cancel `work` if the caller hangs up. The request's body must have been read."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait((working, watching), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        watching.cancel()


class JobWatcher:
    """A job may run on another machine, so the database is polled, once for all who wait."""

    def __init__(self, unfinished_jobs: Callable[[], Awaitable[set[str]]]) -> None:
        self._unfinished_jobs = unfinished_jobs
        self._waiting: dict[asyncio.Event, str] = {}
        self._latest_arrival = 0.0
        self._polling: asyncio.Task[None] | None = None
        self._stopping = False

    async def wait(self, job_id: str, seconds: float) -> None:
        """Until the job ends, the time is up, or the server stops."""
        if self._stopping:
            return
        ended = asyncio.Event()
        self._waiting[ended], self._latest_arrival = job_id, time.monotonic()
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            del self._waiting[ended]

    def stop(self) -> None:
        self._stopping = True
        for ended in self._waiting:
            ended.set()

    async def _poll(self) -> None:
        while self._waiting:
            await asyncio.sleep(min(0.005 + (time.monotonic() - self._latest_arrival) / 100, 0.1))
            asked = dict(self._waiting)
            with suppress(OddnodesError):  # the jobs outlast an outage, and so do their waiters
                unfinished = await self._unfinished_jobs()
                for ended, job_id in asked.items():
                    if job_id not in unfinished:
                        ended.set()
