"""A frozen model applied to another graph."""

from oddnodes.core.types import Progress
from oddnodes.service import graphs, models, resources, score_tables
from oddnodes.service.context import Origin, Outcome, Service
from oddnodes.service.specs import ScoringSpec
from oddnodes.store.resources import Resource


def create(service: Service, origin: Origin, spec: ScoringSpec) -> Resource:
    def plan() -> resources.Plan:
        model = resources.get_ready(service, "models", spec.model_id)
        graph = resources.get_ready(service, "graphs", spec.graph_id)
        return resources.Plan({"model_id": model.id, "graph_id": graph.id}, [model, graph])

    return resources.create(service, origin, "scorings", spec.model_dump(), plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.core.model.scoring import score_graph

    model = resources.get_ready(service, "models", resource.request["model_id"])
    graph = graphs.load(service, resource.request["graph_id"])
    scoring = score_graph(models.load(service, model), graph, progress)
    files = score_tables.write(service, resource, graph, scoring["table"])
    return Outcome(scoring["summary"], files)
