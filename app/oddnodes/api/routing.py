"""How a route reaches the service: only through use cases, each run where its cost belongs."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from oddnodes.api.state import ApiState
from oddnodes.service.access import Arguments, Call, Result, Role, UseCase

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

READS = ("GET", "HEAD")


class Runner:
    """Runs use cases for the caller of one request."""

    def __init__(self, request: Request, idempotency_key: str | None = None) -> None:
        self.state: ApiState = request.app.state.api
        self._request = request
        self._idempotency_key = idempotency_key

    async def run(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """Work of some milliseconds, and all that writes."""
        return await run_in_threadpool(use_case, self._call(use_case), *args, **kw)

    async def run_brief(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """Work that reads a few rows, loads no file and writes only its audit entry."""
        if not self.state.reads_are_local:
            return await self.run(use_case, *args, **kw)
        return await use_case.batched(self.state.audit, self._call(use_case), *args, **kw)

    async def run_heavy(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """Work that grows with the data: statistics, pages, downloads and many reasons."""
        return await run_in_threadpool(use_case, self._call(use_case), *args, **kw)

    def _call(self, use_case: UseCase[..., Any]) -> Call:
        caller = self._request.scope["caller"]
        caller.require(use_case.role)  # before it takes a place in a queue
        return Call(self.state.service, caller, self._idempotency_key)


def open_to(role: Role) -> Callable[[Endpoint], Endpoint]:
    """Let a lesser role than admin past the check that comes before a body is read."""

    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.role = role  # type: ignore[attr-defined]
        return endpoint

    return mark


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        role = getattr(self.endpoint, "role", Role.ADMIN)

        async def handle_if_allowed(request: Request) -> Response:
            if request.method not in READS:
                request.scope["caller"].require(role)
            return await handle(request)

        return handle_if_allowed


def new_router(tag: str, prefix: str = "", **options: Any) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, **options)
