"""Parameters that several routes take."""

from typing import Annotated, Literal, NamedTuple

from fastapi import Depends, Header, Query, Request

from oddnodes.api.routing import Runner
from oddnodes.service.specs import MOST_ROWS


class Window(NamedTuple):
    offset: int
    limit: int


async def _api(request: Request) -> Runner:
    return Runner(request)


async def _idempotent_api(
    request: Request,
    idempotency_key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            max_length=255,
            description="A retry with the same key and body returns the first resource.",
        ),
    ] = None,
) -> Runner:
    return Runner(request, idempotency_key or None)


async def _window(
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Query(ge=0, le=MOST_ROWS)] = 100,
) -> Window:
    return Window(offset, limit)


Api = Annotated[Runner, Depends(_api)]
IdempotentApi = Annotated[Runner, Depends(_idempotent_api)]
Paging = Annotated[Window, Depends(_window)]
Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for the job to end.")]
Format = Annotated[
    Literal["json", "csv", "parquet"],
    Query(description="`csv` and `parquet` give all rows, whatever `limit` is."),
]

DEFAULT_WAIT = 30.0
