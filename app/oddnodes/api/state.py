"""What the routes of one server share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from oddnodes.api.audit_writer import AuditWriter
from oddnodes.api.metrics import Metrics
from oddnodes.core.types import Plain
from oddnodes.service.context import Service

Result = TypeVar("Result")


class ApiState:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.audit = AuditWriter(partial(self.briefly, _record))
        self.metrics = Metrics(service)

    async def briefly(self, use_case: Callable[..., Result], *arguments: Any) -> Result:
        """Run a use case that touches a few rows.

        SQLite takes less time over that than the hand-over to a thread would.
        """
        if self.service.store.database.embedded:
            return use_case(self.service, *arguments)
        return await self.in_thread(use_case, *arguments)

    async def in_thread(self, use_case: Callable[..., Result], *arguments: Any) -> Result:
        return await run_in_threadpool(use_case, self.service, *arguments)


def _record(service: Service, entries: list[Plain]) -> None:
    service.store.audit.record(entries)


def state_of(request: Request) -> ApiState:
    return request.app.state.api
