"""Every error as an RFC 9457 problem."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from oddnodes import errors
from oddnodes.core.detectors.registry import DETECTORS

MEDIA_TYPE = "application/problem+json"


class _Kind(NamedTuple):
    status: int
    name: str
    retry_seconds: int | None = None


_KINDS: dict[type, _Kind] = {
    errors.UnauthorizedError: _Kind(401, "unauthorized"),
    errors.ForbiddenError: _Kind(403, "forbidden"),
    errors.NotFoundError: _Kind(404, "not-found"),
    errors.ConflictError: _Kind(409, "conflict"),
    errors.TooLargeError: _Kind(413, "too-large"),
    errors.InvalidInputError: _Kind(422, "invalid-input"),
    errors.LimitError: _Kind(422, "limit"),
    errors.BusyError: _Kind(429, "queue-full", 5),
    errors.OddnodesError: _Kind(500, "unexpected"),
    errors.OverloadedError: _Kind(503, "overloaded", 2),
    errors.UnavailableError: _Kind(503, "database-unavailable", 1),
    errors.StorageError: _Kind(503, "damaged-storage"),
    errors.DiskFullError: _Kind(507, "disk-full"),
}
_MOST_FAULTS_NAMED = 5
_LONGEST_NAME_QUOTED, _LONGEST_EXPLANATION = 100, 1000


class Problem(BaseModel):
    type: str = Field(description="The kind of problem, such as `urn:oddnodes:overloaded`.")
    title: str
    status: int
    detail: str = Field(description="The cause, and the way out.")
    questions: list[errors.Question] = Field(
        default=[], description="Only where an upload needs fields set: each one, all at once."
    )


def status_of(error: errors.OddnodesError) -> int:
    return _kind_of(error).status


def problem_of(error: errors.OddnodesError, status: int | None = None) -> Response:
    kind = _kind_of(error)
    headers = {"Retry-After": str(kind.retry_seconds)} if kind.retry_seconds else {}
    questions = error.questions if isinstance(error, errors.InvalidInputError) else []
    return _problem(status or kind.status, kind.name, str(error), headers, questions)


def _kind_of(error: errors.OddnodesError) -> _Kind:
    return next(_KINDS[ancestor] for ancestor in type(error).__mro__ if ancestor in _KINDS)


def _problem(
    status: int,
    name: str,
    detail: str,
    headers: Mapping[str, str] | None,
    questions: Sequence[errors.Question] = (),
) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem.model_construct(
        type=f"urn:oddnodes:{name}",
        title=title,
        status=status,
        detail=detail,
        questions=list(questions),
    )
    return Response(json.dumps(body.model_dump(exclude_defaults=True)), status, headers, MEDIA_TYPE)


def describe_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    return " ".join(
        f"{_place(fault['loc'])}: {_explain(fault)}." for fault in faults[:_MOST_FAULTS_NAMED]
    )


def _explain(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        return "no such field; /docs lists them"
    return str(fault["msg"]).removeprefix("Value error, ")[:_LONGEST_EXPLANATION]


def _place(steps: Sequence[str | int]) -> str:
    steps = steps[1:] if len(steps) > 1 and steps[0] in ("body", "query", "path") else steps
    steps = steps[1:] if len(steps) > 1 and steps[0] in DETECTORS else steps  # the union's tag
    place = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step[:_LONGEST_NAME_QUOTED]}"
        for step in steps
    )
    return place.removeprefix(".") or "body"


def add_handlers(app: FastAPI, routes: Sequence[Any]) -> None:
    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        headers = error.headers
        if error.status_code == 405:  # the router knows the methods of only one route for the path
            path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
            matching = [route for route in routes if route.path_regex.match(path)]
            methods = {method for route in matching for method in route.methods} or {"GET"}
            headers = {
                "Allow": ", ".join(sorted(methods | ({"HEAD"} if "GET" in methods else set())))
            }
        name = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
        return _problem(error.status_code, name, error.detail, headers)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
        return problem_of(errors.InvalidInputError(describe_faults(error.errors())))
