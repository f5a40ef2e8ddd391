from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from oddnodes.api.answers import as_json
from oddnodes.api.parameters import Api, Paging
from oddnodes.api.routing import new_router
from oddnodes.service import operations
from oddnodes.service.context import Listing

router = new_router("operations")


@router.get("/v1/audit", response_model=Listing[operations.RecordedEntry])
async def list_audit(
    api: Api,
    window: Paging,
    key: str | None = None,
    action: str | None = None,
    resource_id: str | None = None,
) -> Response:
    """Who did and scored what, newest first. Only an admin sees the calls of other keys."""
    return as_json(await api.run_heavy(operations.audit_trail, *window, key, action, resource_id))


@router.get("/health")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/ready")
async def ready(request: Request) -> dict[str, str]:
    """The database answers too."""
    await request.app.state.api.without_caller(operations.check_readiness)
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(api: Api) -> Response:
    """For Prometheus."""
    text = api.state.metrics.exposition(await api.run(operations.load))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
