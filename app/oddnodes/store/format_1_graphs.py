"""A graph of format 1 is read where it lies, so no upgrade can be cut short."""

from typing import Any

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.transfers import Transfers
from oddnodes.store.resources import Resource, Resources


def lineage_of(graph: Resource, resources: Resources) -> list[Resource]:
    """The graph, its base, and so on, as far as they still exist."""
    lineage = [graph]
    while base := resources.find(id=lineage[-1].request["base"] or ""):
        lineage.append(base)
    return lineage


def graph_of_format_1(stored: dict[str, Any], lineage: list[Resource]) -> Graph:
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
    flag_columns = {upload.request["mapping"].get("edge_label") for upload in lineage}
    if flag_columns - {None, "none"}:  # the flags are gone, but not their labels
        stored["label_from_flags"] = stored["labels"] != UNLABELLED
    return Graph(
        **stored,
        transfers=transfers,
        row_transfer=np.arange(len(transfers), dtype=np.int32),
        one_ended=np.empty(0, np.int32),
        date_features=lineage[0].summary["read"].get("features", {}).get("date_columns", []),
    )
