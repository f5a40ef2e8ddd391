"""Commits the audit entries of concurrent calls together."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from oddnodes.service.context import Service
from oddnodes.store.audit import Entry

InThread = Callable[[Callable[[], Any]], Awaitable[Any]]


class AuditWriter:
    def __init__(self, service: Service, in_thread: InThread) -> None:
        self._in_thread = in_thread
        self._audit = service.store.audit
        self._waiting: list[Entry] = []
        self._next: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def record(self, entries: list[Entry]) -> None:
        """Return once the entries are committed, so that no answer goes out unrecorded."""
        self._waiting += entries
        if self._next is None:
            self._next = asyncio.create_task(self._commit_waiting())
        await asyncio.shield(self._next)

    async def _commit_waiting(self) -> None:
        async with self._one_at_a_time:
            entries, self._waiting, self._next = self._waiting, [], None
            if not self._audit.record_without_waiting(entries):
                await self._in_thread(partial(self._audit.record, entries))
