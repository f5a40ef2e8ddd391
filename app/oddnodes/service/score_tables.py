"""The stored scores of a model or a scoring."""

from typing import NamedTuple

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.table import score_columns, score_rows
from oddnodes.core.types import Array, Plain
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat, Service
from oddnodes.store.resources import Kind, Resource

PART = "scores"


class ScoreTable(NamedTuple):
    ids: NodeIds
    arrays: Plain

    def page(self, offset: int, limit: int) -> list[Plain]:
        return score_rows(self.arrays, self.ids, self.arrays["order"][offset : offset + limit])

    def look_up(self, node_ids: list[str]) -> tuple[list[Plain], list[str]]:
        """The rows of the known nodes, and the ids of the others."""
        found = [self.ids.find(node_id) for node_id in node_ids]
        unknown = [node_id for node_id, node in zip(node_ids, found, strict=True) if node < 0]
        known = [node for node in found if node >= 0]
        return score_rows(self.arrays, self.ids, known), unknown

    def columns(self) -> dict[str, Array]:
        return {"node": self.arrays["order"]} | score_columns(self.arrays)


@use_case(Role.ANALYST)
def page(call: Call, kind: Kind, reference: str, offset: int, limit: int) -> Plain:
    resource = resources.read(call, kind, reference, offset=offset, limit=limit)
    table = load(call.service, resource)
    model_id = resource.request.get("model_id", resource.id)
    return {"model_id": model_id, "total": len(table.ids), "scores": table.page(offset, limit)}


@use_case(Role.ANALYST)
def export(call: Call, kind: Kind, reference: str, file_format: FileFormat) -> Download:
    from oddnodes.service import exports

    resource = resources.read(call, kind, reference, format=file_format)
    scores = load(call.service, resource)
    table = exports.node_table(scores.ids, scores.columns())
    return Download(f"{resource.id}-scores", file_format, exports.encode(table, file_format))


def write(service: Service, resource: Resource, graph: Graph, table: Plain) -> dict[str, str]:
    """The file has its own copy of the ids, so that a look-up never loads the graph."""
    content = {"ids": graph.to_plain()["ids"], "table": table}
    return {PART: service.store.files.write(resource, content)}


def load(service: Service, resource: Resource) -> ScoreTable:
    def read() -> ScoreTable:
        content = service.store.files.read(resource, PART)
        return ScoreTable(NodeIds(**content["ids"]), content["table"])

    path = service.store.files.path(resource, PART)
    return service.store.cache.get((resource.id, PART), [path], read)


def loaded(service: Service, resource_id: str) -> ScoreTable | None:
    return service.store.cache.peek((resource_id, PART))
