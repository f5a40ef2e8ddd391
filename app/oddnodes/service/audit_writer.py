"""Commits the audit entries of concurrent calls together."""

import asyncio

from oddnodes.service.context import Service
from oddnodes.store.audit import Entry


class AuditWriter:
    def __init__(self, service: Service) -> None:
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
            await asyncio.to_thread(self._audit.record, entries)
