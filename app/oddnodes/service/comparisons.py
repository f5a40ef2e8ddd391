"""Comparing two graphs, or the periods of one."""

from typing import NamedTuple

from oddnodes.core.change.options import Ranking
from oddnodes.core.change.rows import find_period, ranked_columns, ranked_rows
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Plain, Progress
from oddnodes.service import graphs, resources
from oddnodes.service.context import Origin, Outcome, Service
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


def create(service: Service, origin: Origin, spec: ComparisonSpec) -> Resource:
    request = spec.model_dump(mode="json")

    def plan() -> resources.Plan:
        given = filter(None, (spec.before, spec.after, spec.graph_id))
        return resources.Plan(request, [resources.get_ready(service, "graphs", id) for id in given])

    return resources.create(service, origin, "comparisons", request, plan)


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


def load(service: Service, comparison_id: str, period: str | None) -> Changes:
    resource = resources.get_ready(service, "comparisons", comparison_id)
    return Changes(
        service.store.load(resource, str(find_period(resource.summary["periods"], period)))
    )
