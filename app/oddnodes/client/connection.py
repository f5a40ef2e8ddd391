"""Requests that are safe to send again, and problems as exceptions."""

import random
from contextlib import suppress
from functools import cache
from time import sleep
from typing import Any, Self, TypeVar, cast
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic import TypeAdapter
from pydantic_core import to_json

from oddnodes import errors

Answer = TypeVar("Answer")

_ERRORS = {
    kind.type: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, errors.OddnodesError)
}
_PROXY_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0  # seconds


class Connection:
    def __init__(self, url: str, key: str, retries: int, **http: Any) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise errors.InvalidInputError("`url` must begin with http:// or https://.")
        if not (key and key.strip()):
            raise errors.InvalidInputError("`key` is empty. Give an API key.")
        self._retries = retries
        self._http = httpx.Client(base_url=url.rstrip("/").removesuffix("/v1") + "/v1/", **http)
        self._http.headers["Authorization"] = f"Bearer {key.strip()}"

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: dict[str, Any] | None = None,
        **form: Any,
    ) -> httpx.Response:
        """Any call under `/v1`, with `body` as JSON. A query's None is left out.

        Every call may be repeated: a creation by its Idempotency-Key, a transfer by its id.
        """
        path = path.removeprefix("/v1/")  # as the API's documents and messages spell it
        headers = {"Idempotency-Key": uuid4().hex} if method == "POST" else {}
        if body is not None:
            headers["Content-Type"] = "application/json"
            form["content"] = to_json(body, inf_nan_mode="null", fallback=_as_json_value)
        params = {
            name: _as_text(value) for name, value in (query or {}).items() if value is not None
        }
        attempt = 0
        while True:
            pause = _FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
            try:
                response = self._http.request(method, path, params=params, headers=headers, **form)
            except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
                if attempt >= self._retries:
                    raise errors.UnreachableError(
                        f"{self._http.base_url.host} does not answer: {error!r}"
                    ) from error
            else:
                # An earlier attempt may have deleted it, and lost its answer.
                is_gone = attempt > 0 and method == "DELETE" and response.status_code == 404
                if response.is_success or is_gone:
                    return response
                if attempt >= self._retries or not _is_passing(response):
                    raise _error_of(response)
                pause = max(pause, _retry_after(response))
            sleep(min(pause, _LONGEST_PAUSE))
            attempt += 1

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def parse(kind: type[Answer], answer: httpx.Response) -> Answer:
    return _adapter(cast(Any, kind)).validate_json(answer.content)


def path_of(*steps: str) -> str:
    """An id stays one step, whatever it holds."""
    return "/".join(quote(step, safe="").replace(".", "%2E") for step in steps)


def as_error(
    problem_type: str, detail: str, questions: list[errors.Question]
) -> errors.OddnodesError:
    error = _ERRORS.get(problem_type, errors.OddnodesError)(detail)
    error.type, error.questions = problem_type, questions
    return error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _is_problem(response: httpx.Response) -> bool:
    return response.headers.get("Content-Type", "").startswith("application/problem+json")


def _is_passing(response: httpx.Response) -> bool:
    """The service says when to try again. A proxy in front of it may not."""
    if _is_problem(response):
        return "Retry-After" in response.headers
    return response.status_code in _PROXY_STATUSES


def _retry_after(response: httpx.Response) -> float:
    with suppress(ValueError):
        return float(response.headers.get("Retry-After", 0))
    return 0


def _error_of(response: httpx.Response) -> errors.OddnodesError:
    problem = response.json() if _is_problem(response) else {}
    detail = f"{response.url.host} answered {response.status_code} {response.reason_phrase}."
    questions = [errors.Question(**question) for question in problem.get("questions", [])]
    error = as_error(problem.get("type", "about:blank"), problem.get("detail", detail), questions)
    error.status = response.status_code
    return error


def _as_json_value(value: Any) -> object:
    """NumPy's numbers, arrays and times, and pandas' columns."""
    is_time = getattr(getattr(value, "dtype", None), "kind", None) == "M"
    return value.tolist() if hasattr(value, "tolist") and not is_time else str(value)


def _as_text(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else value
