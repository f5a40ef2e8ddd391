"""Parameters that several routes take."""

from typing import Annotated, Literal, NamedTuple

from fastapi import Depends, Header, Query, Request

from oddnodes.api.state import ApiState, state_of
from oddnodes.service.context import Origin
from oddnodes.service.keys import Caller
from oddnodes.service.specs import MOST_ROWS


class Window(NamedTuple):
    offset: int
    limit: int


async def _state(request: Request) -> ApiState:
    return state_of(request)


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


async def _origin(
    request: Request,
    idempotency_key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            max_length=255,
            description="A retry with the same key and body returns the first resource.",
        ),
    ] = None,
) -> Origin:
    return Origin(request.scope["caller"].name, idempotency_key or None)


async def _window(
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Query(ge=0, le=MOST_ROWS)] = 100,
) -> Window:
    return Window(offset, limit)


State = Annotated[ApiState, Depends(_state)]
Who = Annotated[Caller, Depends(_caller)]
From = Annotated[Origin, Depends(_origin)]
Paging = Annotated[Window, Depends(_window)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the job to end.")]
Format = Annotated[
    Literal["json", "csv", "parquet"],
    Query(description="`csv` and `parquet` give all rows, whatever `limit` is."),
]

DEFAULT_WAIT = 30.0
