"""A frozen model applied to another graph."""

from dataclasses import replace

from oddnodes.core.types import Progress
from oddnodes.service import graphs, models, resources, score_tables, workspaces
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.kinds import KINDS
from oddnodes.service.specs import ScoringSpec
from oddnodes.store.resources import Resource
from oddnodes.store.scorings import ACCOUNTS, TABLES, write_parts


@use_case()
def create(call: Call, spec: ScoringSpec) -> Resource:
    service = call.service

    def plan() -> resources.Plan:
        model = resources.get_ready(service, "models", spec.model_id)
        graph = resources.get_ready(service, "graphs", spec.graph_id)
        request = ScoringSpec(model_id=model.id, graph_id=graph.id)
        if not spec.previous:
            return resources.Plan(request, [model, graph])
        previous = _previous(service, spec.previous)
        request = request.model_copy(update={"previous": previous.id})
        return resources.Plan(request, [model, graph, previous])

    return resources.create(call, "scorings", spec.model_dump(exclude_none=True), plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    spec = ScoringSpec(**resource.request)
    earlier = (
        score_tables.load(service, _previous(service, spec.previous)) if spec.previous else None
    )
    model = resources.get_ready(service, "models", spec.model_id)
    family = models.family(model)
    with workspaces.of_job(service, progress) as workspace:
        graph = graphs.load_for(service, spec.graph_id, family, workspace)
        scored = family.score(models.load(service, model), graph, progress, workspace)
        del graph  # its disk space is needed for the files
        progress(0.98, "storing")
        scores, summary = scored.scores, scored.summary
        if earlier:
            scores, changes = scores.against(earlier)
            summary = replace(summary, alert_changes=changes)
        parts = {ACCOUNTS: scores, TABLES: scored.tables}
        return Outcome(summary, write_parts(service.store.files, resource, parts))


def _previous(service: Service, reference: str) -> Resource:
    """A scoring's id, or else a model's id or name."""
    is_scoring = reference.startswith(KINDS["scorings"].id_prefix)
    if is_scoring and not service.store.names.resolve(reference):
        return resources.get_ready(service, "scorings", reference)
    return resources.get_ready(service, "models", reference)
