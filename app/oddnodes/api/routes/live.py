"""The call that AML systems make. It is the hot path, so it takes no dependencies."""

from typing import Annotated

from fastapi import APIRouter, Request, Response

from oddnodes.api import answers
from oddnodes.api.openapi import examples
from oddnodes.api.state import state_of
from oddnodes.service import live
from oddnodes.service.specs import ScoreSpec
from oddnodes.store import audit

router = APIRouter(tags=["models"])

_EXAMPLES = examples(
    new_transfer={
        "nodes": ["a", "new"],
        "explain": True,
        "edges": [{"source": "a", "target": "new", "weight": 9500, "time": "2024-03-01T12:00:00Z"}],
    },
    look_up={"nodes": ["a"]},
)


@router.post("/v1/models/{id}/score", response_model=answers.Scored)
async def score_nodes(request: Request, id: str, spec: Annotated[ScoreSpec, _EXAMPLES]) -> Response:
    """Score nodes, in the order asked. `edges` and `features` count for this call alone."""
    state = state_of(request)
    answer = await state.briefly(live.score_at_once, id, spec)
    answer = answer or await state.in_thread(live.score, id, spec)
    detail = live.audit_detail(spec, answer)
    await state.audit.record(
        audit.entry(request.scope["caller"].name, "score", answer["model_id"], detail)
    )
    state.metrics.scored.inc(len(answer["scores"]))
    state.metrics.alerts.inc(sum(row["alert"] for row in answer["scores"]))
    return answers.as_json(answer)
