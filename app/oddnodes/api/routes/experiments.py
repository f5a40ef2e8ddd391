from typing import Annotated

from fastapi import Response
from fastapi.responses import StreamingResponse

from oddnodes.api import answers
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, From, State, Wait
from oddnodes.service import experiments
from oddnodes.service.specs import ExperimentSpec

router = collection_router("experiments", answers.Experiment)

_EXAMPLES = examples(
    generated={"scenario": "mixed", "trials": 10},
    own_graph={"scenario": "typologies", "graph_id": "g_0123", "model_ids": ["demo"]},
)


@router.post("", **creating(answers.Experiment))
async def run_experiment(
    state: State,
    origin: From,
    spec: Annotated[ExperimentSpec, _EXAMPLES],
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Plant schemes in a graph, and measure how much of them each ranking and model finds."""
    experiment = await state.in_thread(experiments.create, origin, spec)
    return await answer_creation(state, experiment, wait)


@router.get("/{id}/trials/{n}/{part}", response_class=StreamingResponse, responses=offering("csv"))
def download_trial(state: State, id: str, n: int, part: experiments.TrialPart) -> Response:
    """A trial's edges before and after, or each node's planted type. `n` counts from 0."""
    return download(experiments.trial_csv(state.service, id, n, part), f"{id}-{n}-{part}")
