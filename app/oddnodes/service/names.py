"""Names mark the models that take the traffic, so those are made ready ahead of it."""

from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.types import Plain
from oddnodes.service import live, resources
from oddnodes.service.context import Service
from oddnodes.store.resources import Resource

_MOST_PREPARED = 20


def move(service: Service, key: str, name: str, reference: str) -> Plain:
    model = resources.get_ready(service, "models", reference)
    _prepare(service, model)  # a model that cannot answer must not get the name
    service.store.names.move(name, model.id, key)
    return {"name": name, "model_id": model.id}


def prepare_named_models(service: Service, tried: set[str]) -> None:
    """Load the named models that are not in `tried`, and add them to it."""
    for named in service.store.names.page(0, _MOST_PREPARED).items:
        if named["model_id"] not in tried:
            model = resources.get(service, "models", named["model_id"])
            if model.status == "ready":
                tried.add(model.id)
                _prepare(service, model)


def _prepare(service: Service, model: Resource) -> None:
    """One live call loads the model's files and its compiled code."""
    live_model, graph = live.live_model(service, model)
    node = graph.ids[0]
    live_model.score([node], Overlay([NewEdge(node, f"{node}+")]), True)
