"""Fitting models."""

from typing import Any

from oddnodes.core.model.families import Family, family_of
from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.types import Progress
from oddnodes.errors import ConflictError
from oddnodes.service import graphs, resources, workspaces
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.specs import ModelSpec, ModelTarget
from oddnodes.store.plain import to_plain
from oddnodes.store.resources import Resource
from oddnodes.store.scorings import ACCOUNTS, MODEL, TABLES, read_model, write_parts

FEWEST_FOR_TIMELINE = 5000  # transfers
MANY_OF_EACH_LABEL = 200


@use_case()
def create(call: Call, spec: ModelSpec) -> Resource:
    service = call.service
    # Only what was given, since that wins over a preset. The summary has every resolved option.
    request = spec.model_dump(mode="json", exclude_unset=True) | {"detector": spec.detector}

    def plan() -> resources.Plan:
        graph = resources.get_ready(service, "graphs", spec.graph_id)
        if spec.name and (holder := service.store.names.resolve(spec.name)):
            raise ConflictError(
                f"name: {spec.name!r} stands for {holder}. Fit without a name, then move it with"
                f" PUT /v1/names/{spec.name}."
            )
        detector = "timeline" if _suits_timeline(spec, graph) else spec.detector
        return resources.Plan(request | {"detector": detector}, [graph])

    return resources.create(call, "models", request, plan)


def _suits_timeline(spec: ModelSpec, graph: Resource) -> bool:
    """With few labels it finds more than Fusion, given dates and enough of ordinary life."""
    if spec.model_fields_set & {"detector", "options", "preset", "evaluation"}:
        return False
    facts = graph.summary
    has_timeline = facts["time_unit"] == "seconds" and facts["directed"] and facts["weighted"]
    labelled, illicit = facts["labelled"], facts["positives"]
    well_labelled = (
        2 * labelled >= facts["nodes"] or min(illicit, labelled - illicit) >= MANY_OF_EACH_LABEL
    )
    return has_timeline and not well_labelled and facts["transactions"] >= FEWEST_FOR_TIMELINE


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    request = resource.request
    asked = {name: request[name] for name in request.keys() - ModelTarget.model_fields.keys()}
    with workspaces.of_job(service, progress) as workspace:
        graph = graphs.load_for(service, request["graph_id"], family(resource), workspace)
        fitted = family(resource).fit(graph, parse_recipe(asked), progress, workspace)
        del graph  # its disk space is needed for the files
        progress(0.98, "storing")
        parts = {MODEL: fitted.model, ACCOUNTS: fitted.scores, TABLES: fitted.tables}
        if fitted.details.law_plots:
            parts["law_plots"] = fitted.details.law_plots
        summary = fitted.recipe.model_dump(mode="json") | to_plain(fitted.summary)
        summary["laws"] = to_plain(fitted.details.laws)
        return Outcome(summary, write_parts(service.store.files, resource, parts))


def family(model: Resource) -> Family[Any, Any]:
    return family_of(model.request["detector"])


def load(service: Service, model: Resource) -> Any:
    """What was learned, as its family's `model_type`."""
    return read_model(service.store.files, model, family(model).model_type)
