"""Names mark the models that take the traffic, so those are made ready ahead of it."""

from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.service import live, resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Listing, Service
from oddnodes.store.names import ModelName
from oddnodes.store.resources import Resource

_MOST_PREPARED = 20


@use_case(Role.SCORE, audited=False)
def list_all(call: Call, offset: int, limit: int) -> Listing[ModelName]:
    return Listing(*call.service.store.names.page(offset, limit))


@use_case()
def move(call: Call, name: str, reference: str) -> ModelName:
    model = resources.get_ready(call.service, "models", reference)
    _prepare(call.service, model)  # a model that cannot answer must not get the name
    call.service.store.names.move(name, model.id, call.entry("name", model.id, {"name": name}))
    return ModelName(name, model.id)


@use_case()
def remove(call: Call, name: str) -> None:
    names = call.service.store.names
    names.remove(name, lambda model_id: call.entry("unname", model_id, {"name": name}))


def prepare_named_models(service: Service, tried: set[str]) -> None:
    """Load the named models that are not in `tried`, and add them to it."""
    for named in service.store.names.page(0, _MOST_PREPARED).items:
        if named.model_id not in tried:
            model = resources.get(service, "models", named.model_id)
            if model.status == "ready":
                tried.add(model.id)
                _prepare(service, model)


def _prepare(service: Service, model: Resource) -> None:
    """One live call loads the model's files and its compiled code."""
    scoring = live.live_scoring(service, model)
    node = scoring.graph.ids[0]
    scoring.score([node], Overlay([NewEdge(node, f"{node}+")]), True)
