"""Comparing two graphs, or the periods of one."""

from typing import NamedTuple

from oddnodes.core.change.options import Ranking
from oddnodes.core.change.rows import find_period, ranked_columns, ranked_rows
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Plain, Progress
from oddnodes.service import graphs, resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat, Outcome, Service
from oddnodes.service.specs import ComparisonSpec
from oddnodes.store.resources import Resource


class Changes(NamedTuple):
    """What changed from one snapshot to the next."""

    result: Plain

    @property
    def ids(self) -> NodeIds:
        return NodeIds(**self.result["ids"])

    def page(self, ranking: Ranking, offset: int, limit: int) -> Plain:
        total, rows = ranked_rows(self.result, ranking, offset, limit)
        return {"ranking": ranking, "period": self.result["period"], "total": total, "scores": rows}

    def columns(self, ranking: Ranking) -> dict[str, Array]:
        return ranked_columns(self.result, ranking)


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
    if spec.graph_id and spec.period:
        results = compare_periods(graphs.load(service, spec.graph_id), spec.period, spec, progress)
    else:
        before, after = (graphs.load(service, resource.request[end]) for end in ("before", "after"))
        results = compare_graphs(before, after, spec, progress)
    periods: list[Plain] = []
    files = {}
    for result in results:
        files[str(len(periods))] = service.store.files.write(resource, result)
        periods.append(result["summary"])
        del result  # or it would stay in memory while the next is computed
    return Outcome(periods[-1] | {"period": spec.period, "periods": periods}, files)


@use_case(Role.ANALYST)
def page(
    call: Call, comparison_id: str, period: str | None, ranking: Ranking, offset: int, limit: int
) -> Plain:
    asked = {"period": period, "ranking": ranking, "offset": offset, "limit": limit}
    resource = resources.read(call, "comparisons", comparison_id, **asked)
    return load(call.service, resource.id, period).page(ranking, offset, limit)


@use_case(Role.ANALYST)
def export(
    call: Call, comparison_id: str, period: str | None, ranking: Ranking, file_format: FileFormat
) -> Download:
    from oddnodes.service import exports

    asked = {"period": period, "ranking": ranking, "format": file_format}
    resource = resources.read(call, "comparisons", comparison_id, **asked)
    changes = load(call.service, resource.id, period)
    table = exports.node_table(changes.ids, changes.columns(ranking))
    return Download(f"{resource.id}-{ranking}", file_format, exports.encode(table, file_format))


def load(service: Service, comparison_id: str, period: str | None) -> Changes:
    resource = resources.get_ready(service, "comparisons", comparison_id)
    return Changes(
        service.store.load(resource, str(find_period(resource.summary["periods"], period)))
    )
