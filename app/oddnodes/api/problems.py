"""Every error as an RFC 9457 problem or, for a browser, as a page."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from oddnodes import errors
from oddnodes.api.browsers import error_page, wants_page
from oddnodes.service.validation import describe_faults

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = Field(description="The kind of problem, such as `urn:oddnodes:overloaded`.")
    title: str
    status: int
    detail: str = Field(description="The cause, and the way out.")
    questions: list[errors.Question] = Field(
        default=[], description="Only where an upload needs fields set: each one, all at once."
    )


class _ProblemResponse(Response):
    def __init__(self, problem: Problem, headers: Mapping[str, str] | None) -> None:
        body = json.dumps(problem.model_dump(exclude_defaults=True))
        super().__init__(body, problem.status, headers, MEDIA_TYPE)
        self._problem = problem

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, problem = Request(scope), self._problem
        if not wants_page(request):
            return await super().__call__(scope, receive, send)
        page = error_page(request, problem.status, problem.title, problem.detail)
        page.raw_headers += [one for one in self.raw_headers if not one[0].startswith(b"content-")]
        await page(scope, receive, send)


def problem_of(error: errors.OddnodesError, status: int | None = None) -> Response:
    headers = {"Retry-After": str(error.retry_seconds)} if error.retry_seconds else {}
    return _problem(status or error.status, error.type, str(error), headers, error.questions)


def _problem(
    status: int,
    problem_type: str,
    detail: str,
    headers: Mapping[str, str] | None,
    questions: Sequence[errors.Question] = (),
) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem.model_construct(
        type=problem_type,
        title=title,
        status=status,
        detail=detail,
        questions=list(questions),
    )
    return _ProblemResponse(body, headers)


def add_handlers(app: FastAPI, routes: Sequence[Any]) -> None:
    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        headers, detail = error.headers, error.detail
        if error.status_code == 404:
            detail = "There is no such address. /docs lists them."
        if error.status_code == 405:  # the router knows the methods of only one route for the path
            path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
            matching = [route for route in routes if route.path_regex.match(path)]
            methods = {method for route in matching for method in route.methods} or {"GET"}
            headers = {
                "Allow": ", ".join(sorted(methods | ({"HEAD"} if "GET" in methods else set())))
            }
        name = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
        return _problem(error.status_code, f"urn:oddnodes:{name}", detail, headers)

    @app.exception_handler(RequestValidationError)
    async def on_invalid_request(request: Request, error: RequestValidationError) -> Response:
        return problem_of(errors.InvalidInputError(describe_faults(error.errors())))
