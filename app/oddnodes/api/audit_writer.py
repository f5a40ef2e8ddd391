"""Commits the audit entries of concurrent calls together."""

import asyncio
from collections.abc import Awaitable, Callable

from oddnodes.core.types import Plain


class AuditWriter:
    def __init__(self, commit: Callable[[list[Plain]], Awaitable[None]]) -> None:
        self._commit = commit
        self._waiting: list[Plain] = []
        self._next: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def record(self, entry: Plain) -> None:
        """Return once the entry is committed, so that no answer goes out unrecorded."""
        self._waiting.append(entry)
        if self._next is None:
            self._next = asyncio.create_task(self._commit_waiting())
        await asyncio.shield(self._next)

    async def _commit_waiting(self) -> None:
        async with self._one_at_a_time:
            entries, self._waiting, self._next = self._waiting, [], None
            await self._commit(entries)
