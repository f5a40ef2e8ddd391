from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic_core import to_json

from oddnodes.api.answers import as_json
from oddnodes.api.parameters import Api, Paging
from oddnodes.api.problems import problem_of
from oddnodes.api.routing import new_router
from oddnodes.errors import DiskFullError, OverloadedError, StorageError
from oddnodes.service import operations
from oddnodes.service.context import Listing
from oddnodes.service.monitoring import status

router = new_router("operations")


@dataclass(frozen=True)
class AuditEntry(operations.RecordedEntry):
    detail: dict[str, Any]


@router.get("/v1/audit", response_model=Listing[AuditEntry])
async def list_audit(
    api: Api,
    window: Paging,
    key: str | None = None,
    action: str | None = None,
    resource_id: str | None = None,
    before: Annotated[int | None, Query(ge=0, le=2**53, description="Only lower ids.")] = None,
) -> Response:
    """Who did and scored what, newest first. Only an admin sees the calls of other keys."""
    query = operations.AuditQuery(key, action, resource_id, before, *window)
    page = await api.run_heavy(operations.audit_trail, query)
    return StreamingResponse(_as_listing(page), media_type="application/json")


def _as_listing(page: operations.AuditPage) -> Iterator[bytes]:
    """Details go out as they were stored, since parsing one can take a hundred megabytes."""
    yield b'{"items":['
    for place, batch in enumerate(filter(None, page.batches)):
        items = (b'%s,"detail":%s}' % (to_json(head)[:-1], text.encode()) for head, text in batch)
        yield (b"," if place else b"") + b",".join(items)
    yield b'],"total":%d}' % page.total


@router.get("/health")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/ready", response_model=dict[str, str])
async def ready(request: Request) -> Response:
    """The database takes writes too, the disk has room, and any bucket answers."""
    try:
        await request.app.state.api.check_readiness()
    except DiskFullError as error:
        return problem_of(error, status=503)
    return as_json({"status": "ready"})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(api: Api) -> Response:
    """For Prometheus."""
    load = None
    api.state.metrics.monitors.statuses = {}
    with suppress(StorageError, OverloadedError):
        load = await api.run_brief(operations.load)
        api.state.metrics.monitors.statuses = await api.run(status.of_all)
    return Response(api.state.metrics.exposition(load), media_type=CONTENT_TYPE_PLAIN_0_0_4)
