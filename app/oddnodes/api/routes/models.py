from typing import Annotated

from fastapi import Response

from oddnodes.api import answers
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, From, State, Wait
from oddnodes.api.routes.score_tables import add_scores_route
from oddnodes.service import models
from oddnodes.service.specs import ModelSpec

router = collection_router("models", answers.Model)
add_scores_route(router, "models")

_EXAMPLES = examples(
    default={"graph_id": "g_0123"},
    named={"graph_id": "g_0123", "detector": "dnoda", "alert_rate": 0.02, "name": "trial"},
    classic={"graph_id": "g_0123", "detector": "oddball", "preset": "classic"},
)


@router.post("", **creating(answers.Model))
async def fit_model(
    state: State, origin: From, spec: Annotated[ModelSpec, _EXAMPLES], wait: Wait = DEFAULT_WAIT
) -> Response:
    """Fit a detector, evaluate it, and score every node of the graph."""
    return await answer_creation(state, await state.in_thread(models.create, origin, spec), wait)
