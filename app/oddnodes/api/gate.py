"""What every request passes before its body is read: the key and the size limit."""

import re
from base64 import b64decode
from contextlib import suppress
from time import perf_counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddnodes.api.problems import problem, problem_of
from oddnodes.api.routing import READS
from oddnodes.api.state import ApiState
from oddnodes.errors import InvalidInputError, UnauthorizedError
from oddnodes.service import keys
from oddnodes.service.access import Caller
from oddnodes.service.faults import as_caller_error, storage_errors

OPEN_PATHS = re.compile(r"/(health|ready|docs|openapi\.json|static-offline-docs/[\w.-]+)")


class Gate:
    def __init__(self, app: ASGIApp, state: ApiState) -> None:
        self._app = app
        self._state = state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0
        headers = Headers(scope=scope)

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with storage_errors(), suppress(ClientDisconnect):
                if not OPEN_PATHS.fullmatch(scope["path"]):
                    scope["caller"] = await self._admit(scope, headers)
                await self._app(scope, self._limited(scope, headers, receive), note_status)
        except HTTPException as error:
            await problem(error.status_code, error.detail)(scope, receive, note_status)
        except Exception as error:
            for_browser = scope["method"] in READS and "text/html" in headers.get("accept", "")
            answer = problem_of(as_caller_error(error), for_browser=for_browser)
            if not status:  # else the cut connection tells the client that its download is short
                await answer(scope, receive, note_status)
        self._state.metrics.observe(scope, status, perf_counter() - started)

    async def _admit(self, scope: Scope, headers: Headers) -> Caller:
        reads = scope["method"] in READS
        key = _offered_key(headers.get("authorization", ""), allow_basic=reads)
        caller = await self._state.without_caller(keys.identify, key)
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            raise InvalidInputError("The URL holds a NUL character, which no id or name has.")
        return caller

    def _limited(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        setting = "max_upload_bytes" if scope["path"] == "/v1/graphs" else "max_request_bytes"
        limit = getattr(self._state.service.settings, setting)
        received = 0

        def check(size: int) -> None:
            if size > limit:  # FastAPI lets only this kind of error out of its body parsing
                raise HTTPException(
                    413,
                    f"The body is over the {limit:,} bytes that ODDNODES_{setting.upper()} allows.",
                )

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(headers.get("content-length", 0)))
        return receive_counted


def _offered_key(authorization: str, *, allow_basic: bool) -> str:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    # A browser repeats a Basic password on requests that other sites start, so it only reads.
    if scheme.lower() == "basic" and allow_basic:
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2]
    raise UnauthorizedError("Send an API key in the header `Authorization: Bearer KEY`.")
