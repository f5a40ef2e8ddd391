"""JSON bodies, read so that no size or shape of them holds up other calls."""

import gc
import json
from functools import partial
from typing import Any, TypeVar

from fastapi import Request
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from oddnodes.api.gate import hold_until_answered
from oddnodes.api.state import ApiState
from oddnodes.errors import InvalidInputError, LimitError
from oddnodes.service.validation import describe_faults

Body = TypeVar("Body")

_PARSED_IN_A_THREAD_FROM = 2**16
_LARGE_FROM = 2**20
_MOST_PARTS = 400_000


async def read_json(request: Request, schema: TypeAdapter[Body]) -> Body:
    state: ApiState = request.app.state.api
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json" and not media_type.endswith("+json"):
        raise InvalidInputError("Send the body as JSON, with `Content-Type: application/json`.")
    body, more = bytearray(), True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, more = message.get("body", b""), message.get("more_body", False)
        if len(body) < _LARGE_FROM <= len(body) + len(chunk):
            await hold_until_answered(request.scope, state.large_bodies)
        body += chunk
    if len(body) < _PARSED_IN_A_THREAD_FROM:
        try:
            parsed = from_json(body)
        except ValueError:
            parsed = _parse(body)  # slower, but it takes a byte order mark and says where it fails
        return _validate(schema, parsed)
    return await state.ordinary.run(partial(_read_in_steps, schema, body))


def _read_in_steps(schema: TypeAdapter[Body], body: bytearray) -> Body:
    """The parser holds the GIL until it calls a Python function, as it here does for numbers."""
    if body.count(b"[") + body.count(b"{") + body.count(b'"') // 2 > _MOST_PARTS:
        raise LimitError(
            f"The body has more than {_MOST_PARTS:,} lists, objects and strings. Send less at"
            " a time."
        )
    gc.disable()  # so many new lists would set off several collections of the whole heap
    try:
        hooks = {"parse_float": lambda text: float(text), "parse_int": lambda text: int(text)}
        return _validate(schema, _parse(body, **hooks))
    finally:
        gc.enable()


def _parse(body: bytearray, **hooks: Any) -> object:
    try:
        return json.loads(body, **hooks)
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"The body is not valid JSON, at character {error.pos}.") from None
    except (ValueError, RecursionError):
        raise InvalidInputError(
            "The body is not UTF-8, is nested too deeply, or has a number of thousands of digits."
        ) from None


def _validate(schema: TypeAdapter[Body], parsed: object) -> Body:
    try:
        return schema.validate_python(parsed)
    except ValidationError as error:
        # Pydantic lists all of its faults or none, and holds the GIL meanwhile.
        if error.error_count() > 20_000:
            raise InvalidInputError(
                f"The body has {error.error_count():,} faults. Send a part of it to see them."
            ) from None
        faults = error.errors(include_url=False, include_context=False, include_input=False)
        raise InvalidInputError(describe_faults(faults)) from None
