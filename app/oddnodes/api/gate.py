"""What every request passes before its body is read: the key and the size limit."""

import asyncio
import re
from base64 import b64decode
from contextlib import suppress
from time import perf_counter

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddnodes.api.browsers import FORM_PATHS
from oddnodes.api.lanes import Places
from oddnodes.api.problems import problem_of
from oddnodes.api.state import ApiState
from oddnodes.errors import (
    InvalidInputError,
    OddnodesError,
    OverloadedError,
    StorageError,
    TooLargeError,
    UnauthorizedError,
)
from oddnodes.service.access import Caller
from oddnodes.service.faults import as_caller_error, storage_errors

OPEN_PATHS = re.compile(r"/(health|ready|docs|openapi\.json|static-offline-docs/[\w.-]+)")
READS = ("GET", "HEAD")


class Gate:
    def __init__(self, app: ASGIApp, state: ApiState) -> None:
        self._app = app
        self._state = state
        self._settings = state.service.settings
        self._scrapers: dict[str, Caller] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = perf_counter(), 0
        headers, path = Headers(scope=scope), self._normalise_path(scope)
        scope["places"] = []

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with storage_errors(), suppress(ClientDisconnect):
                if not OPEN_PATHS.fullmatch(path):
                    scope["caller"] = await self._admit(scope, path, headers)
                elif path == "/openapi.json":  # made on first use, which takes a second
                    await self._state.ordinary.run(scope["app"].openapi)
                await self._app(scope, self._limited(path, headers, receive), note_status)
        except (Exception, asyncio.CancelledError) as error:
            stopping = isinstance(error, asyncio.CancelledError)
            cause = (
                OverloadedError("The server is stopping.") if stopping else as_caller_error(error)
            )
            if not status:  # else the cut connection tells the client that its download is short
                await _refusal(cause, scope["method"], path, headers)(scope, receive, note_status)
        finally:
            for places in scope["places"]:
                places.give_back()
        self._state.metrics.observe(scope, status, perf_counter() - started)

    def _normalise_path(self, scope: Scope) -> str:
        """The path as routes spell it. A proxy may pass the root path on, or strip it."""
        root, path = self._settings.root_path, scope["path"]
        if root and f"{path}/".startswith(f"{root}/"):
            path = path.removeprefix(root)
        if scope["raw_path"].endswith(b"/"):  # a redirect could not know the public scheme or host
            path = path.removesuffix("/")
        path = path or "/"
        scope["root_path"], scope["path"] = root, root + path
        return path

    async def _admit(self, scope: Scope, path: str, headers: Headers) -> Caller:
        authorization = headers.get("authorization", "")
        key = _offered_key(authorization, allow_basic=_takes_basic(scope["method"], path))
        caller = await (self._scraper(key) if path == "/metrics" else self._state.identify(key))
        if "\0" in path or b"%00" in scope["query_string"]:
            raise InvalidInputError("The URL holds a NUL character, which no id or name has.")
        return caller

    async def _scraper(self, key: str) -> Caller:
        """Metrics matter most during an outage, so a key that was good until then still serves."""
        try:
            self._scrapers[key] = await self._state.identify(key)
        except UnauthorizedError:
            self._scrapers.pop(key, None)
            raise
        except StorageError:
            if key not in self._scrapers:
                raise
        return self._scrapers[key]

    def _limited(self, path: str, headers: Headers, receive: Receive) -> Receive:
        media_type = headers.get("content-type", "").lower()
        upload = path == "/v1/graphs" or media_type.startswith("multipart/form-data;")
        setting = "max_upload_bytes" if upload else "max_request_bytes"
        limit, received = getattr(self._settings, setting), 0

        def check(size: int) -> None:
            if size > limit:
                raise TooLargeError(
                    f"The body is over the {limit:,} bytes that ODDNODES_{setting.upper()} allows."
                )

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(headers.get("content-length", 0)))
        return receive_counted


async def hold_until_answered(scope: Scope, places: Places) -> None:
    await places.take()
    scope["places"].append(places)


def _takes_basic(method: str, path: str) -> bool:
    """A browser repeats a Basic password on requests that other sites start.

    So it only reads, or posts a form that proves where it came from.
    """
    return method in READS or (method == "POST" and bool(FORM_PATHS.fullmatch(path)))


def _offered_key(authorization: str, *, allow_basic: bool) -> str:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic" and allow_basic:
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2].strip()
    as_password = (
        "A browser asks for it as the password, with any user name."
        if allow_basic
        else "As a Basic password it only reads."
    )
    raise UnauthorizedError(
        f"Send an API key in the header `Authorization: Bearer KEY`. {as_password}"
    )


def _refusal(error: OddnodesError, method: str, path: str, headers: Headers) -> Response:
    answer = problem_of(error)
    if isinstance(error, UnauthorizedError):
        # To the explorer's own calls, a Basic challenge would open the browser's password box.
        if _takes_basic(method, path) and headers.get("sec-fetch-dest") != "empty":
            answer.headers.append("WWW-Authenticate", 'Basic realm="oddnodes"')
        answer.headers.append("WWW-Authenticate", "Bearer")
    return answer
