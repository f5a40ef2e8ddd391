from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from oddnodes.api import answers
from oddnodes.api.parameters import Paging, State, Who
from oddnodes.service.keys import ADMIN

router = APIRouter(tags=["operations"])


@router.get("/v1/audit", response_model=answers.Listing[answers.AuditEntry])
def list_audit(
    state: State,
    caller: Who,
    window: Paging,
    key: str | None = None,
    action: str | None = None,
    resource_id: str | None = None,
) -> Response:
    """Who did and scored what, newest first. A `score` key sees only its own calls."""
    key = key if caller.role == ADMIN else caller.name
    page = state.service.store.audit.page(*window, key=key, action=action, resource_id=resource_id)
    return answers.as_json(page._asdict())


@router.get("/health")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/ready")
def ready(state: State) -> dict[str, str]:
    """The database answers too."""
    state.service.store.resources.count("running")
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(state: State) -> Response:
    """For Prometheus."""
    return Response(generate_latest(state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
