"""Reading a graph's transfers back, as they were uploaded."""

from dataclasses import dataclass

from pydantic import Field

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import in_span, node_transfers, transfers_in_time_order
from oddnodes.core.graph.records import TransferRecord, transfer_record
from oddnodes.core.types import Nodes, Options
from oddnodes.errors import NotFoundError
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat


class TransferFilter(Options):
    node: str | None = Field(None, description="Only those that this account sent or received.")
    since: str | None = Field(None, description="From this date or step on.")
    until: str | None = Field(None, description="Before this date or step.")


@dataclass(frozen=True)
class TransferPage:
    total: int
    transfers: list[TransferRecord]


@use_case(Role.ANALYST)
def page(
    call: Call, graph_id: str, wanted: TransferFilter, offset: int, limit: int
) -> TransferPage:
    graph = _read(call, graph_id, **wanted.model_dump(), offset=offset, limit=limit)
    numbers = matching(graph, wanted)
    shown = numbers[offset : offset + limit].tolist()
    return TransferPage(len(numbers), [transfer_record(graph, number) for number in shown])


@use_case(Role.ANALYST)
def export(call: Call, graph_id: str, wanted: TransferFilter, file_format: FileFormat) -> Download:
    from oddnodes.core.graph.tables import transfer_table
    from oddnodes.service import exports

    graph = _read(call, graph_id, **wanted.model_dump(), format=file_format)
    table = transfer_table(graph, matching(graph, wanted))
    return Download(f"{graph_id}-transfers", file_format, exports.encode(table, file_format))


@use_case(Role.ANALYST)
def one(call: Call, graph_id: str, transfer_id: str) -> TransferRecord:
    graph = _read(call, graph_id, transfer=transfer_id)
    if (number := int(graph.transfers.find([transfer_id])[0])) < 0:
        raise NotFoundError(f"{graph_id} has no transfer {transfer_id[:100]!r}.")
    return transfer_record(graph, number)


def matching(graph: Graph, wanted: TransferFilter) -> Nodes:
    """The numbers of the transfers that pass the filter, by time and then arrival."""
    if wanted.node is None:
        numbers = transfers_in_time_order(graph)
    elif (node := graph.ids.find(wanted.node.strip())) >= 0:
        numbers = node_transfers(graph, node)
    else:
        raise NotFoundError(f"The graph has no node {wanted.node[:100]!r}.")
    if not (wanted.since or wanted.until):
        return numbers
    from oddnodes.ingest.values.span import parse_span

    span = parse_span(wanted.since or None, wanted.until or None, graph.time_unit)
    return numbers[in_span(graph.transfers.time[numbers], *span)]


def _read(call: Call, graph_id: str, **asked: object) -> Graph:
    given = {name: value for name, value in asked.items() if value is not None}
    resource = resources.read(call, "graphs", graph_id, part="transfers", **given)
    return call.service.store.graphs.load(resource)
