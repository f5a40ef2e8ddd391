from typing import Annotated

from fastapi import Response
from fastapi.responses import StreamingResponse

from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, Api, IdempotentApi, Wait
from oddnodes.service import experiments
from oddnodes.service.specs import ExperimentSpec

router = collection_router("experiments")

_EXAMPLES = examples(
    generated={"scenario": "mixed", "trials": 10},
    own_graph={"scenario": "typologies", "graph_id": "g_0123", "model_ids": ["demo"]},
)


@router.post("", **creating("experiments"))
async def run_experiment(
    api: IdempotentApi,
    spec: Annotated[ExperimentSpec, _EXAMPLES],
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Plant schemes in a graph, and measure how much of them each ranking and model finds."""
    experiment = await api.run(experiments.create, spec)
    return await answer_creation(api, experiment, wait)


@router.get("/{id}/trials/{n}/{part}", response_class=StreamingResponse, responses=offering("csv"))
async def download_trial(api: Api, id: str, n: int, part: experiments.TrialPart) -> Response:
    """A trial's edges before and after, or each node's planted type. `n` counts from 0."""
    return download(await api.run_heavy(experiments.export_trial, id, n, part))
