from typing import Annotated

from fastapi import Query, Response

from oddnodes.api.answers import as_json
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, Api, Format, IdempotentApi, Paging, Wait
from oddnodes.core.change.options import Ranking
from oddnodes.service import comparisons
from oddnodes.service.specs import ComparisonSpec

router = collection_router("comparisons")

PeriodName = Annotated[
    str | None,
    Query(description="The later period's label or start, such as `2024-03`. Default: the last."),
]

_EXAMPLES = examples(
    two_graphs={"before": "g_0123", "after": "g_4567"},
    month_by_month={"graph_id": "g_0123", "period": "month"},
)


@router.post("", **creating("comparisons"))
async def compare(
    api: IdempotentApi,
    spec: Annotated[ComparisonSpec, _EXAMPLES],
    wait: Wait = DEFAULT_WAIT,
) -> Response:
    """Find the nodes whose role changed between two graphs, or from period to period."""
    comparison = await api.run(comparisons.create, spec)
    return await answer_creation(api, comparison, wait)


@router.get(
    "/{id}/scores",
    response_model=comparisons.RankingPage,
    responses=offering("csv", "parquet"),
)
async def get_comparison_scores(
    api: Api,
    id: str,
    window: Paging,
    ranking: Ranking = "surprise",
    period: PeriodName = None,
    format: Format = "json",
) -> Response:
    """One ranking of one period, in rank order."""
    if format != "json":
        return download(await api.run_heavy(comparisons.export, id, period, ranking, format))
    return as_json(await api.run_heavy(comparisons.page, id, period, ranking, *window))
