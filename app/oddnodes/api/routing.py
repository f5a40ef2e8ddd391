"""How a route reaches the service: only through use cases, each run where its cost belongs."""

import re
from collections.abc import Callable, Coroutine, Sequence
from functools import cached_property, partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Request, Response, params
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from oddnodes.api.bodies import read_json
from oddnodes.api.gate import READS, hold_until_answered
from oddnodes.api.state import ApiState
from oddnodes.api.waiting import unless_abandoned
from oddnodes.service.access import Arguments, Call, Result, Role, UseCase

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# Users' text has its quotes escaped, so this matches only the pages' own links.
_LINK_FROM_THE_ROOT = re.compile(rb'( (?:href|action)=")(?=/)')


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
        return await self.state.ordinary.run(partial(use_case, self._call(use_case), *args, **kw))

    async def run_brief(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """Work that reads a few rows, loads no file and writes only its audit entry."""
        state = self.state
        lane = None if state.reads_are_local else state.brief.run
        return await use_case.batched(lane, state.audit, self._call(use_case), *args, **kw)

    async def run_live(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """A little computing that a payment waits for, and that writes only its audit entry."""
        state = self.state
        work = use_case.batched(state.live.run, state.audit, self._call(use_case), *args, **kw)
        return await (unless_abandoned(self._request, work) if state.live.full else work)

    async def run_heavy(
        self, use_case: UseCase[Arguments, Result], *args: Arguments.args, **kw: Arguments.kwargs
    ) -> Result:
        """Work that grows with the data: statistics, pages, downloads and many reasons."""
        call = self._call(use_case)

        async def work() -> Result:
            if use_case.streams:
                await hold_until_answered(self._request.scope, self.state.downloads)
            return await self.state.heavy.run(partial(use_case, call, *args, **kw))

        try:
            return await unless_abandoned(self._request, work())
        finally:
            call.abandoned = True

    async def wait_for_job(self, job_id: str, seconds: float) -> None:
        await unless_abandoned(self._request, self.state.jobs.wait(job_id, seconds))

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


class _ReadRequest(Request):
    """Hands FastAPI a body that `read_json` has already read."""

    content: Any

    async def body(self) -> bytes:
        return b"read"

    async def json(self) -> Any:
        return self.content


class _Route(APIRoute):
    @cached_property
    def role(self) -> Role:
        return getattr(self.endpoint, "role", Role.ADMIN)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_if_allowed(request: Request) -> Response:
            if request.method not in READS:
                request.scope["caller"].require(self.role)
            if self._json_body:
                read = _ReadRequest(request.scope, request.receive)
                read.content = await read_json(request, self._json_body)
                request = read
            return _under_root_path(request, await handle(request))

        return handle_if_allowed

    @property
    def is_scoring_call(self) -> bool:
        """Open to every key, and in need of no more than the request, its path and its body."""
        needs = self.dependant
        return (
            (self.role, self.methods, needs.request_param_name) == (Role.SCORE, {"POST"}, "request")
            and not (needs.dependencies or needs.query_params or needs.header_params)
            and all(part.field_info.annotation is str for part in needs.path_params)
        )

    async def call_directly(self, request: Request, path_parts: dict[str, Any]) -> Response:
        if self._json_body:
            body = await read_json(request, self._json_body)
            path_parts[self.dependant.body_params[0].name] = body
        return _under_root_path(request, await self.endpoint(request=request, **path_parts))

    @cached_property
    def _json_body(self) -> TypeAdapter[BaseModel] | None:
        if self.body_field is None or isinstance(self.body_field.field_info, params.Form):
            return None
        field = self.body_field.field_info
        declared: Any = Annotated[field.annotation, field]
        return TypeAdapter(declared)


class Shortcut:
    """Takes scoring calls past FastAPI's router and resolver, which cost more than a look-up."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._routes = [
            each for each in routes if isinstance(each, _Route) and each.is_scoring_call
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            for route in self._routes:
                if match := route.path_regex.match(path):
                    scope["route"] = route
                    response = await route.call_directly(Request(scope, receive), match.groupdict())
                    return await response(scope, receive, send)
        await self._app(scope, receive, send)


def _under_root_path(request: Request, response: Response) -> Response:
    if root := request.scope.get("root_path"):
        if response.headers.get("location", "").startswith("/"):
            response.headers["location"] = root + response.headers["location"]
        if isinstance(response, HTMLResponse):
            response.body = _LINK_FROM_THE_ROOT.sub(rb"\g<1>" + root.encode(), response.body)
            response.headers["content-length"] = str(len(response.body))
    return response


def new_router(tag: str, prefix: str = "", **options: Any) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, **options)
