"""A frozen model applied to another graph."""

from oddnodes.core.types import Progress
from oddnodes.service import graphs, models, resources, score_tables
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.specs import ScoringSpec
from oddnodes.store.resources import Resource


@use_case()
def create(call: Call, spec: ScoringSpec) -> Resource:
    service = call.service

    def plan() -> resources.Plan:
        model = resources.get_ready(service, "models", spec.model_id)
        graph = resources.get_ready(service, "graphs", spec.graph_id)
        return resources.Plan({"model_id": model.id, "graph_id": graph.id}, [model, graph])

    return resources.create(call, "scorings", spec.model_dump(), plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.core.model.scoring import score_graph

    model = resources.get_ready(service, "models", resource.request["model_id"])
    graph = graphs.load(service, resource.request["graph_id"])
    scoring = score_graph(models.load(service, model), graph, progress)
    files = score_tables.write(service, resource, graph, scoring["table"])
    return Outcome(scoring["summary"], files)
