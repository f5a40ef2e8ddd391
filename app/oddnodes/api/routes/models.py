from typing import Annotated

from fastapi import Response

from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, IdempotentApi, Wait
from oddnodes.api.routes.score_tables import add_scores_route
from oddnodes.api.routes.transfer_scores import add_transfer_routes
from oddnodes.service import models
from oddnodes.service.specs import ModelSpec

router = collection_router("models")
add_scores_route(router, "models")
add_transfer_routes(router, "models")

_EXAMPLES = examples(
    default={"graph_id": "g_0123"},
    named={"graph_id": "g_0123", "detector": "dnoda", "alert_rate": 0.02, "name": "trial"},
    classic={"graph_id": "g_0123", "detector": "oddball", "preset": "classic"},
)


@router.post("", **creating("models"))
async def fit_model(
    api: IdempotentApi, spec: Annotated[ModelSpec, _EXAMPLES], wait: Wait = DEFAULT_WAIT
) -> Response:
    """Fit a detector, evaluate it, and score every node of the graph."""
    return await answer_creation(api, await api.run(models.create, spec), wait)
