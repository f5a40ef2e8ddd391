from typing import Annotated

from fastapi import Query, Response

from oddnodes.api import answers
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download_nodes, offering
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, Format, From, Paging, State, Wait
from oddnodes.core.change.options import Ranking
from oddnodes.service import comparisons
from oddnodes.service.specs import ComparisonSpec

router = collection_router("comparisons", answers.Comparison)

PeriodName = Annotated[
    str | None,
    Query(description="The later period's label or start, such as `2024-03`. Default: the last."),
]

_EXAMPLES = examples(
    two_graphs={"before": "g_0123", "after": "g_4567"},
    month_by_month={"graph_id": "g_0123", "period": "month"},
)


@router.post("", **creating(answers.Comparison))
async def compare(
    state: State,
    origin: From,
    spec: Annotated[ComparisonSpec, _EXAMPLES],
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Find the nodes whose role changed between two graphs, or from period to period."""
    comparison = await state.in_thread(comparisons.create, origin, spec)
    return await answer_creation(state, comparison, wait)


@router.get(
    "/{id}/scores",
    response_model=answers.Scores[answers.RankedNode],
    responses=offering("csv", "parquet"),
)
def get_comparison_scores(
    state: State,
    id: str,
    window: Paging,
    ranking: Ranking = "surprise",
    period: PeriodName = None,
    format: Format = "json",
) -> Response:
    """One ranking of one period, in rank order."""
    changes = comparisons.load(state.service, id, period)
    if format != "json":
        return download_nodes(changes.ids, changes.columns(ranking), f"{id}-{ranking}", format)
    return answers.as_json(changes.page(ranking, *window))
