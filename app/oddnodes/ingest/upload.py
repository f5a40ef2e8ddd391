"""Users' files to a Graph."""

from collections import abc
from dataclasses import asdict, replace
from filecmp import cmp
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.types import Nodes, Plain, Progress, no_progress
from oddnodes.errors import InvalidInputError
from oddnodes.ingest import labels
from oddnodes.ingest.columns import names, roles
from oddnodes.ingest.edges import read_edges
from oddnodes.ingest.features import read_features, with_features
from oddnodes.ingest.formats.headers import Hints
from oddnodes.ingest.formats.opening import open_table
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.rows import Rows, append_rows, net_amounts
from oddnodes.ingest.source import Role, Source
from oddnodes.ingest.table import Table
from oddnodes.settings import Limits

_COLUMN_OPTIONS: dict[Role, tuple[str, ...]] = {
    "edges": roles.ROLES,
    "features": ("feature_id", "node_time", "text_features"),
    "labels": ("label_id", "label"),
}
_HEADER_KEYS = {
    "edges": roles.HEADER_KEYS,
    "features": names.NODE_ID,
    "labels": labels.HEADER_KEYS,
}


class Upload(NamedTuple):
    name: str  # the user's name for the file, for messages only
    path: Path


def read_graph(
    files: abc.Mapping[str, Upload],
    mapping: Mapping,
    limits: Limits,
    scratch: Path,
    base: Graph | None = None,
    progress: Progress = no_progress,
) -> tuple[Graph, Plain]:
    """The graph, and how each file was read. docs/inputs.md lists the keys of the second."""
    _check_request(files, mapping, base)
    numbering = Numbering()
    read: Plain = {}

    def table_of(role: Role, done: float) -> Table:
        progress(done, f"reading {role}")
        name = files[role].name.encode(errors="replace").decode() or role
        source = Source(name, role, limits, scratch)
        return open_table(source, files[role].path, _hints(role, mapping, numbering))

    directed = base.directed if base else mapping.directed is not False
    if base:
        old_ids = pl.Series(base.ids.tolist(), dtype=pl.String)
        old_numbers = numbering.add(Source("The base graph", "edges", limits, scratch), old_ids)
    flagged = None
    if "edges" in files:
        table = table_of("edges", 0)
        directed = _direction(table, mapping, base)
        edges = read_edges(
            table,
            mapping if "labels" not in files else mapping.model_copy(update={"positive": None}),
            numbering,
            base.time_unit if base else None,
            lambda share: progress(0.6 * share, "reading edges"),
        )
        if not edges.read.rows and not base:
            raise table.source.error("the file has no rows of data.")
        if edges.read.one_ended_rows:
            raise table.source.error("a row has only one end. Fill in the other.")
        read["edges"] = asdict(edges.read)
        amount = None if edges.amount is None else np.nan_to_num(edges.amount, copy=False)
        rows = Rows(
            edges.source,
            edges.target,
            amount,
            edges.count,
            edges.time,
            edges.time_unit,
            edges.flags,
        )
        del edges, amount
        if rows.flags is not None:
            flagged = rows.source, rows.target, rows.flags
        if base:
            rows = append_rows(table.source, Rows.of(base, old_numbers), base.weighted, rows)
    elif base:
        rows = Rows.of(base, old_numbers)
    connected = numbering.count

    label_name = None
    if "labels" in files:
        table = table_of("labels", 0.6)
        label_rows, label_values, read["labels"] = labels.read_labels(table, mapping, numbering)
        same_file = "features" in files and cmp(files["features"].path, files["labels"].path, False)
        if table.has_header or same_file:
            label_name = read["labels"]["columns"].get("label")
    if "features" in files:
        table = table_of("features", 0.65)
        features, read["features"] = read_features(table, mapping, numbering, label_name, base)

    progress(0.75, "building the graph")
    ids, places = numbering.finish()
    graph = _build(ids, places, rows, directed, mapping, read)
    if base:
        graph = _with_node_data(graph, base, places[old_numbers])
    in_graph = np.zeros(len(ids), bool)
    in_graph[places[:connected]] = True
    if "features" in files:
        columns = [features.values, features.time] if features.time_unit else [features.values]
        nodes, counts = features.rows.place(ids, places, in_graph, *columns)
        graph = with_features(features.rows.table.source, graph, features, nodes)
        read["features"] |= counts
    if flagged:
        labels.label_ends(graph.labels, places[flagged[0]], places[flagged[1]], flagged[2])
    if "labels" in files:
        nodes, counts = label_rows.place(ids, places, in_graph, label_values)
        graph.labels[nodes] = label_values
        read["labels"] |= counts
    if mapping.unlisted == "negative":
        graph.labels[graph.labels == UNLABELLED] = 0
    return graph, read


def _check_request(files: abc.Mapping[str, Upload], mapping: Mapping, base: Graph | None) -> None:
    if base is None and "edges" not in files:
        raise InvalidInputError("Upload an `edges` file, or name a `base` graph.")
    for role, options in _COLUMN_OPTIONS.items():
        for option in options if role not in files else ():
            if getattr(mapping, option) not in (None, "none"):
                raise InvalidInputError(f"`{option}` is set, but there is no `{role}` file.")
    if base and mapping.directed not in (None, base.directed):
        kind = "directed" if base.directed else "undirected"
        raise InvalidInputError(f"The base graph is {kind}. Leave out `directed`.")


def _hints(role: Role, mapping: Mapping, numbering: Numbering) -> Hints:
    mapped = (getattr(mapping, option) or "" for option in _COLUMN_OPTIONS[role])
    keys = {names.key(part) for wanted in mapped for part in (wanted, *wanted.split("+"))}
    keys -= {"", "none", *filter(str.isdecimal, keys)}
    node_ids = cache(numbering.ids)
    return Hints(
        header=getattr(mapping, f"{role}_header"),
        sheet=getattr(mapping, f"{role}_sheet"),
        column_keys=_HEADER_KEYS[role] | keys,
        is_node=lambda text: (
            role != "edges" and text.encode(errors="replace").decode() in node_ids()
        ),
    )


def _direction(table: Table, mapping: Mapping, base: Graph | None) -> bool:
    wanted = base.directed if base else mapping.directed
    if wanted and table.directed is False:
        way_out = "The base graph is directed." if base else "Leave out `directed`."
        raise table.source.error(f"the file says that its edges have no direction. {way_out}")
    return table.directed is not False if wanted is None else wanted


def _build(
    ids: NodeIds, places: Nodes, rows: Rows, directed: bool, mapping: Mapping, read: Plain
) -> Graph:
    rows.source, rows.target = places[rows.source], places[rows.target]
    if "edges" in read:
        read["edges"]["negative_pairs"] = 0
        if mapping.negatives == "net" and rows.amount is not None:
            rows.amount, below_zero = net_amounts(rows.source, rows.target, rows.amount, directed)
            read["edges"]["negative_pairs"] = below_zero
    # Handed over one by one, so that each column is freed as soon as it is sorted.
    return build_graph(
        ids,
        rows.pop("source"),
        rows.pop("target"),
        rows.pop("amount"),
        rows.pop("time"),
        rows.pop("count"),
        directed=directed,
        time_unit=rows.time_unit or "steps",
    )


def _with_node_data(graph: Graph, base: Graph, nodes: Nodes) -> Graph:
    """The base graph's features, labels and node times, at its nodes' new numbers."""
    features = np.full((graph.node_count, len(base.feature_names)), np.nan)
    features[nodes] = base.features
    graph.labels[nodes] = base.labels
    time = graph.node_time
    if base.node_time_unit:
        time = np.full(graph.node_count, np.nan)
        time[nodes] = base.node_time
    return replace(
        graph,
        features=features,
        feature_names=list(base.feature_names),
        categories=dict(base.categories),
        node_time=time,
        node_time_unit=base.node_time_unit,
    )
