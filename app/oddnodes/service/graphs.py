"""Uploading graphs, and reading them back."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.types import Plain, Progress
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import Mapping
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, Outcome, Service
from oddnodes.service.kinds import new_id
from oddnodes.service.specs import GraphSpec
from oddnodes.store.files import sha256
from oddnodes.store.resources import Resource

FILE_PARTS = ("edges", "features", "labels")


@dataclass
class Delivery:
    """The files of one upload. Each lies in `folder` under the name of its part."""

    graph_id: str
    folder: Path
    file_names: dict[str, str] = field(default_factory=dict)

    def link(self, part: str, path: Path) -> None:
        (self.folder / part).symlink_to(path.resolve())
        self.file_names[part] = path.name


@contextmanager
def receiving(service: Service) -> Iterator[Delivery]:
    graph_id = new_id("graphs")
    with service.store.incoming.receiving(graph_id) as folder:
        yield Delivery(graph_id, folder)


@use_case()
def create(call: Call, spec: GraphSpec, delivery: Delivery) -> Resource:
    service = call.service
    if "edges" not in delivery.file_names and spec.base is None:
        raise InvalidInputError(
            "edges: send the edge list as a file, as in `curl -F edges=@transfers.csv`, or name a"
            " `base` graph."
        )
    request = {
        "base": spec.base,
        "files": delivery.file_names,
        "mapping": spec.model_dump(mode="json", exclude={"base"}, exclude_unset=True),
    }
    asked = request
    if call.idempotency_key is not None:
        contents = {part: sha256(delivery.folder / part) for part in delivery.file_names}
        asked = request | {"files": contents}

    def plan() -> resources.Plan:
        base = [resources.get_ready(service, "graphs", spec.base)] if spec.base else []
        return resources.Plan(request, base)

    return resources.create(call, "graphs", asked, plan, delivery.graph_id)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.ingest.upload import Upload, read_graph

    request = resource.request
    folder = service.store.incoming.folder(resource.id)
    files = {part: Upload(name, folder / part) for part, name in request["files"].items()}
    for left_by_a_crash in folder.glob("scratch-*"):
        shutil.rmtree(left_by_a_crash, ignore_errors=True)
    with TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
        graph, read = read_graph(
            files,
            Mapping(**request["mapping"]),
            service.settings,
            Path(scratch),
            load(service, request["base"]) if request["base"] else None,
            progress,
        )
        digest = service.store.files.write(resource, graph.to_plain())
    return Outcome(_summarise(graph) | {"read": read}, {"graph": digest})


def load(service: Service, graph_id: str) -> Graph:
    resource = resources.get_ready(service, "graphs", graph_id)
    return Graph.from_plain(service.store.load(resource, "graph"))


@use_case(audited=False)
def check_room(call: Call) -> None:
    """Refuse an upload before its body is read. A retry needs no room, but only its body tells."""
    if call.idempotency_key is None:
        resources.check_room_in_queue(call.service)


@use_case(Role.ANALYST)
def export_edges(call: Call, graph_id: str) -> Download:
    from oddnodes.service import exports

    resource = resources.read(call, "graphs", graph_id, part="edges", format="csv")
    edges = exports.edge_tables(load(call.service, resource.id))
    return Download(f"{resource.id}-edges", "csv", exports.as_csv(edges))


@use_case(Role.ANALYST)
def read_statistics(call: Call, graph_id: str) -> Plain:
    return statistics(call.service, resources.read(call, "graphs", graph_id, part="statistics").id)


def statistics(service: Service, graph_id: str) -> Plain:
    from oddnodes.core.algorithms.statistics import graph_statistics

    store, resource = service.store, resources.get_ready(service, "graphs", graph_id)
    return store.cache.get(
        (resource.id, "statistics"),
        [store.files.path(resource, "graph")],
        lambda: graph_statistics(load(service, graph_id)),
    )


def _summarise(graph: Graph) -> Plain:
    return {
        "nodes": graph.node_count,
        "edges": graph.pair_count,
        "transactions": len(graph.amount),
        "total_weight": float(graph.weight.sum()),
        "self_loops": int((graph.source == graph.target).sum()),
        "features": len(graph.feature_names),
        "feature_names": graph.feature_names,
        "labelled": int((graph.labels != UNLABELLED).sum()),
        "positives": int((graph.labels == 1).sum()),
        "directed": graph.directed,
        "weighted": graph.weighted,
        "time_unit": graph.time_unit,
    }
