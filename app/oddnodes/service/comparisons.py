"""Comparing two graphs, or the periods of one."""

from dataclasses import dataclass

from oddnodes.core.change.options import Ranking
from oddnodes.core.change.pictures import MOST_FINDINGS, Pictures, pictures_of
from oddnodes.core.change.results import Comparison, PeriodSummary
from oddnodes.core.change.rows import (
    MovedNode,
    RankedNode,
    SurprisingNode,
    find_period,
    ranked_columns,
    ranked_rows,
    ranking_scores,
    surprising_rows,
)
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Progress
from oddnodes.service import graphs, resources, workspaces
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat, Outcome, Service
from oddnodes.service.specs import ComparisonSpec
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Resource


@dataclass(frozen=True)
class RankingPage:
    ranking: Ranking
    period: str | None
    total: int
    scores: list[SurprisingNode] | list[MovedNode] | list[RankedNode]


@use_case()
def create(call: Call, spec: ComparisonSpec) -> Resource:
    service = call.service
    request = spec.model_dump(mode="json")

    def plan() -> resources.Plan:
        given = filter(None, (spec.before, spec.after, spec.graph_id))
        return resources.Plan(request, [resources.get_ready(service, "graphs", id) for id in given])

    return resources.create(call, "comparisons", request, plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.core.change.comparison import compare_graphs, compare_periods

    spec = ComparisonSpec(**resource.request)
    before, after = _graphs(service, spec)
    periods: list[PeriodSummary] = []
    files = {}
    with workspaces.of_job(service, progress) as workspace:
        if spec.period:
            results = compare_periods(after, spec.period, spec, progress, workspace)
        else:
            results = compare_graphs(before, after, spec, progress)
        for result in results:
            files[str(len(periods))] = service.store.files.write(resource, to_plain(result))
            periods.append(result.summary)
            del result  # or it would stay in memory while the next is computed
    return Outcome(vars(periods[-1]) | {"period": spec.period, "periods": periods}, files)


@use_case(Role.ANALYST)
def page(
    call: Call, comparison_id: str, period: str | None, ranking: Ranking, offset: int, limit: int
) -> RankingPage:
    asked = {"period": period, "ranking": ranking, "offset": offset, "limit": limit}
    resource = resources.read(call, "comparisons", comparison_id, **asked)
    result = load(call.service, resource, period)
    label, total = result.summary.period, len(ranking_scores(result, ranking))
    if ranking != "surprise":
        return RankingPage(ranking, label, total, ranked_rows(result, ranking, offset, limit))
    compared = _graphs(call.service, ComparisonSpec(**resource.request))
    return RankingPage(ranking, label, total, surprising_rows(result, compared, offset, limit))


@use_case(Role.ANALYST)
def export(
    call: Call, comparison_id: str, period: str | None, ranking: Ranking, file_format: FileFormat
) -> Download:
    from oddnodes.service import exports

    asked = {"period": period, "ranking": ranking, "format": file_format}
    resource = resources.read(call, "comparisons", comparison_id, **asked)
    result = load(call.service, resource, period)
    table = exports.node_table(result.ids, ranked_columns(result, ranking))
    return Download(f"{resource.id}-{ranking}", file_format, exports.encode(table, file_format))


def load(service: Service, comparison: Resource, period: str | None) -> Comparison:
    summaries = from_plain(list[PeriodSummary], comparison.summary["periods"])
    part = str(find_period(summaries, period))
    return from_plain(Comparison, service.store.load(comparison, part))


def pictures(service: Service, comparison: Resource, result: Comparison) -> Pictures:
    spec = ComparisonSpec(**comparison.request)
    snapshots = _graphs(service, spec)
    top = surprising_rows(result, snapshots, 0, MOST_FINDINGS)
    if spec.period:
        from oddnodes.core.change.periods import period_graphs

        snapshots = period_graphs(snapshots[1], spec.period, result.summary)
    return pictures_of(result, top, snapshots, spec.top_k)


def _graphs(service: Service, spec: ComparisonSpec) -> tuple[Graph, Graph]:
    """The earlier and the later graph, or a timed graph twice."""
    before, after = (str(spec.graph_id or given) for given in (spec.before, spec.after))
    return graphs.load(service, before), graphs.load(service, after)
