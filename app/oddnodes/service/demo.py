"""A generated payments graph with planted laundering, and a model fitted on it."""

import time
from pathlib import Path

from oddnodes.errors import ConflictError
from oddnodes.service import graphs, models, resources
from oddnodes.service.access import Call, Caller, Role
from oddnodes.service.context import Service
from oddnodes.service.specs import GraphSpec, parse_model_spec
from oddnodes.store.resources import Resource

NAME = "demo"

_CALLER = Caller("(demo)", Role.ADMIN)


def ensure_model(service: Service) -> Resource:
    """The model named `demo`, made as a caller would make it unless it is already there."""
    if service.store.names.resolve(NAME):
        return _when_ready(service, resources.get(service, "models", NAME))
    with graphs.receiving(service) as delivery:
        delivery.file_names.update(write_files(delivery.folder))
        graph = graphs.create(Call(service, _CALLER), GraphSpec(), delivery)
    spec = parse_model_spec({"graph_id": _when_ready(service, graph).id, "name": NAME})
    return _when_ready(service, models.create(Call(service, _CALLER), spec))


def write_files(folder: Path, accounts: int = 3000) -> dict[str, str]:
    """Write the CSV files `edges` and `labels`, and return what to call them."""
    import polars as pl

    from oddnodes.core.experiments.payments import demo_payments
    from oddnodes.core.graph.building import row_ends

    graph = demo_payments(accounts)
    names = pl.Series(graph.ids.tolist())
    source, target = row_ends(graph)
    pl.DataFrame(
        {
            "source": names.gather(source),
            "target": names.gather(target),
            "amount": graph.amount,
            "time": graph.time.astype("int64"),
        }
    ).with_columns(pl.from_epoch("time")).write_csv(folder / "edges", datetime_format="%FT%TZ")
    labels = pl.DataFrame({"account": names, "label": graph.labels})
    labels.filter(pl.col("label") >= 0).write_csv(folder / "labels")
    return {"edges": "payments.csv", "labels": "labels.csv"}


def _when_ready(service: Service, resource: Resource) -> Resource:
    while not resource.finished:
        time.sleep(0.1)
        resource = resources.get(service, resource.kind, resource.id)
    if resource.status != "ready":
        raise resources.error_of(resource) or ConflictError("The demo was cancelled.")
    return resource
