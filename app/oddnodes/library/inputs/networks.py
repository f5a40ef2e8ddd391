"""A NetworkX graph as tables. Each edge of a multigraph is one transfer."""

import sys
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns import names
from oddnodes.library.inputs import tables
from oddnodes.library.inputs.accounts import NODE, holds_labels
from oddnodes.library.keywords import Fields


def is_network(given: object) -> bool:
    networkx = sys.modules.get("networkx")  # whoever has a graph has imported it
    return networkx is not None and isinstance(given, networkx.Graph)


def edge_table(network: Any) -> pa.Table:
    if len(set(map(str, network))) < len(network):
        raise InvalidInputError("transfers: two nodes read alike, as 1 and '1' do. Relabel one.")
    ends = dict.fromkeys(("source", "target"))
    return tables.from_rows(
        [
            ends | values | {"source": str(source), "target": str(target)}
            for source, target, values in network.edges(data=True)
        ]
    )


def node_tables(network: Any, fields: Fields) -> tuple[pa.Table | None, pa.Table | None]:
    """Features and labels from the nodes' attributes. What is called a label is no feature."""
    rows = [{NODE: None} | values | {NODE: str(node)} for node, values in network.nodes(data=True)]
    table = tables.storable(tables.from_rows(rows))
    attributes = table.column_names[1:]

    def called(field: str, keys: Collection[str]) -> list[str]:
        return [name for name in attributes if name == fields.get(field) or names.key(name) in keys]

    telling = called("label", names.LABEL - {"y"})  # drawings keep a position in `x` and `y`
    dates = called("label_time", frozenset().union(*names.LABEL_TIME_TIERS))
    values = [name for name in telling if name == fields.get("label") or holds_labels(table[name])]
    features = table.drop_columns(telling + (dates if values else []))
    has_isolates = any(degree == 0 for _, degree in network.degree)
    return (
        features if features.num_columns > 1 or has_isolates else None,
        table.select([NODE, *values, *dates]) if values else None,
    )
