from typing import Annotated

from fastapi import Response

from oddnodes.api import answers
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, From, State, Wait
from oddnodes.api.routes.score_tables import add_scores_route
from oddnodes.service import scorings
from oddnodes.service.specs import ScoringSpec

router = collection_router("scorings", answers.Scoring)
add_scores_route(router, "scorings")

_EXAMPLES = examples(default={"model_id": "demo", "graph_id": "g_0123"})


@router.post("", **creating(answers.Scoring))
async def score_graph(
    state: State, origin: From, spec: Annotated[ScoringSpec, _EXAMPLES], wait: Wait = DEFAULT_WAIT
) -> Response:
    """Score another graph with a frozen model, and measure the drift."""
    return await answer_creation(state, await state.in_thread(scorings.create, origin, spec), wait)
