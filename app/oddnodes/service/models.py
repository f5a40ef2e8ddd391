"""Fitting models."""

from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.types import Plain, Progress
from oddnodes.errors import ConflictError
from oddnodes.service import graphs, resources, score_tables
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.specs import ModelSpec, ModelTarget
from oddnodes.store.resources import Resource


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
        return resources.Plan(request, [graph])

    return resources.create(call, "models", request, plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.core.model.fitting import fit_model

    request = resource.request
    recipe = {name: request[name] for name in request.keys() - ModelTarget.model_fields.keys()}
    graph = graphs.load(service, request["graph_id"])
    model = fit_model(graph, parse_recipe(recipe), progress)
    files = score_tables.write(service, resource, graph, model["table"])
    files["state"] = service.store.files.write(resource, model["state"])
    if plots := model["summary"].pop("law_plots", None):
        files["law_plots"] = service.store.files.write(resource, plots)
    return Outcome(model["summary"], files)


def load(service: Service, resource: Resource) -> Plain:
    """The model as `fit_model` returned it, less its summary."""
    state = service.store.files.read(resource, "state")
    return {"state": state, "table": score_tables.load(service, resource).arrays}
