from typing import Annotated

from fastapi import Response

from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, IdempotentApi, Wait
from oddnodes.api.routes.score_tables import add_scores_route
from oddnodes.api.routes.transfer_scores import add_transfer_routes
from oddnodes.service import scorings
from oddnodes.service.specs import ScoringSpec

router = collection_router("scorings")
add_scores_route(router, "scorings")
add_transfer_routes(router, "scorings")

_EXAMPLES = examples(default={"model_id": "demo", "graph_id": "g_0123"})


@router.post("", **creating("scorings"))
async def score_graph(
    api: IdempotentApi, spec: Annotated[ScoringSpec, _EXAMPLES], wait: Wait = DEFAULT_WAIT
) -> Response:
    """Score another graph with a frozen model, and measure the drift."""
    return await answer_creation(api, await api.run(scorings.create, spec), wait)
