"""The call that AML systems make. It is the hot path, so it takes no dependencies."""

from contextlib import suppress
from typing import Annotated

from fastapi import Request, Response

from oddnodes.api.answers import as_json
from oddnodes.api.openapi import examples
from oddnodes.api.routing import Runner, new_router, open_to
from oddnodes.service import live
from oddnodes.service.access import Role
from oddnodes.service.resources import Kind
from oddnodes.service.specs import ScoreSpec

router = new_router("models")

_EXAMPLES = examples(
    new_transfer={
        "nodes": ["a", "new"],
        "explain": True,
        "edges": [{"source": "a", "target": "new", "weight": 9500, "time": "2024-03-01T12:00:00Z"}],
    },
    look_up={"nodes": ["a"]},
)


@router.post("/v1/models/{id}/score", response_model=live.Scored)
@open_to(Role.SCORE)
async def score_nodes(request: Request, id: str, spec: Annotated[ScoreSpec, _EXAMPLES]) -> Response:
    """Score nodes, in the order asked. `edges` and `features` count for this call alone."""
    return await _answer(request, "models", id, spec)


@router.post("/v1/scorings/{id}/score", response_model=live.ScoredInScoring)
@open_to(Role.SCORE)
async def score_nodes_of_scoring(
    request: Request, id: str, spec: Annotated[ScoreSpec, _EXAMPLES]
) -> Response:
    """The same call as a model's, on the scored graph."""
    return await _answer(request, "scorings", id, spec)


async def _answer(request: Request, kind: Kind, reference: str, spec: ScoreSpec) -> Response:
    api = Runner(request)
    answer = await api.run_brief(live.score_at_once, kind, reference, spec)
    answer = answer or await _in_its_lane(api, kind, reference, spec)
    api.state.metrics.scored.inc(len(answer.scores))
    api.state.metrics.alerts.inc(sum(row["alert"] for row in answer.scores))
    return as_json(answer)


async def _in_its_lane(api: Runner, kind: Kind, reference: str, spec: ScoreSpec) -> live.Scored:
    """What one payment needs has a line of its own."""
    laid_over = len(spec.edges) + len(spec.features)
    if not (spec.explain or laid_over):
        return await api.run(live.score, kind, reference, spec)
    if len(spec.nodes) <= 20 and laid_over <= 100:
        with suppress(live.NotPromptError):
            return await api.run_live(live.score, kind, reference, spec, promptly=True)
    return await api.run_heavy(live.score, kind, reference, spec)
