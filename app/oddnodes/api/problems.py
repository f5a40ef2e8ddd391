"""Every error as an RFC 9457 problem."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from oddnodes import errors
from oddnodes.core.detectors.registry import DETECTORS

MEDIA_TYPE = "application/problem+json"

_STATUS: dict[type[Exception], int] = {
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.InvalidInputError: 422,
    errors.LimitError: 422,
    errors.BusyError: 429,
    errors.StorageError: 503,
    errors.DiskFullError: 507,
}
_MOST_FAULTS_NAMED = 5


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str = Field(description="The cause, and the way out.")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem(type="about:blank", title=title, status=status, detail=detail)
    return Response(json.dumps(dict(body)), status, headers, MEDIA_TYPE)


def status_of(error: errors.OddnodesError) -> int:
    return _STATUS.get(type(error), 500)


def problem_of(error: errors.OddnodesError, *, for_browser: bool = False) -> Response:
    status = status_of(error)
    # A Basic challenge makes a browser ask for the key, which suits pages but not the explorer.
    challenge = 'Basic realm="oddnodes"' if for_browser else "Bearer"
    headers = {401: {"WWW-Authenticate": challenge}, 429: {"Retry-After": "5"}}
    return problem(status, str(error), headers.get(status))


def describe_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    return " ".join(
        f"{_place(fault['loc'])}: {_explain(fault)}." for fault in faults[:_MOST_FAULTS_NAMED]
    )


def _explain(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        return "no such field; /docs lists them"
    return str(fault["msg"]).removeprefix("Value error, ")


def _place(steps: Sequence[str | int]) -> str:
    steps = steps[1:] if len(steps) > 1 and steps[0] in ("body", "query", "path") else steps
    steps = steps[1:] if len(steps) > 1 and steps[0] in DETECTORS else steps  # the union's tag
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return place.removeprefix(".")


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(422, "Send the body as JSON, with `Content-Type: application/json`.")
        if (fault := error.errors()[0])["type"] == "json_invalid":
            return problem(422, f"The body is not valid JSON, at character {fault['loc'][-1]}.")
        return problem(422, describe_faults(error.errors()))
