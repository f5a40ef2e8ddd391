"""A graph of format 1 is read where it lies, so no upgrade can be cut short."""

from typing import Any

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.transfers import Transfers
from oddnodes.store.resources import Resource


def graph_of_format_1(stored: dict[str, Any], resource: Resource) -> Graph:
    """Only the index was kept, so its order stands for the order of arrival."""
    rows = np.diff(stored["row_start"])
    transfers = Transfers(
        np.repeat(stored["source"], rows),
        np.repeat(stored["target"], rows),
        stored["amount"] if stored["weighted"] else np.empty(0),
        stored["time"],
        stored["row_count"],
    )
    stored = stored | {"ids": NodeIds(**stored["ids"])}
    if resource.request["mapping"].get("edge_label"):  # the flags are gone, but not their labels
        stored["label_from_flags"] = stored["labels"] != UNLABELLED
    return Graph(
        **stored,
        transfers=transfers,
        row_transfer=np.arange(len(transfers), dtype=np.int32),
        one_ended=np.empty(0, np.int32),
        date_features=resource.summary["read"].get("features", {}).get("date_columns", []),
    )
