"""GML and GraphML. As `edges` such a file gives its edges; otherwise its nodes' attributes."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from oddnodes.ingest.formats.safe_xml import scan_xml
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source, quoted
from oddnodes.ingest.table import LINE, Table, column_names, trimmed


def open_graphml(source: Source, path: Path) -> Table:
    import networkx  # slow to import, and seldom needed

    edges = 0

    def count_edges(name: str, attributes: dict[str, str]) -> None:
        nonlocal edges
        edges += name.rpartition(":")[2] == "edge"

    with path.open("rb") as file:
        scan_xml(source, file, count_edges)
        file.seek(0)
        network = _parse(
            source, "GraphML", lambda: networkx.read_graphml(file, force_multigraph=True)
        )
    if network.number_of_edges() != edges:
        raise source.error("the file holds several graphs, or edges that share an id.")
    for _, _, attributes in network.edges(data=True):
        attributes |= network.graph["edge_default"] | attributes
    for _, attributes in network.nodes(data=True):
        attributes |= network.graph["node_default"] | attributes
    return _as_table(source, "graphml", network, {node: node for node in network})


def open_gml(source: Source, path: Path) -> Table:
    import networkx

    def parse() -> Any:
        # Most writers repeat an edge without declaring a multigraph.
        text = path.read_text("utf-8-sig")
        text = re.sub(r"(?m)^\s*?graph\s*\[", "graph [ multigraph 1 ", text, count=1)
        return networkx.parse_gml(text, label=None)

    network = _parse(source, "GML", parse)
    labels = {node: str(label) for node, label in network.nodes(data="label") if label is not None}
    if len(set(labels.values())) < len(network):
        return _as_table(source, "gml", network, {node: node for node in network})
    for _, attributes in network.nodes(data=True):
        del attributes["label"]
    return _as_table(source, "gml", network, labels)


def _parse(source: Source, kind: str, parse: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except MemoryError:
        raise
    except Exception as error:  # NetworkX lets all kinds through from a malformed file
        raise source.error(f"this is not valid {kind}: {quoted(error)}.") from None


def _as_table(source: Source, kind: str, network: Any, ids: dict[Any, Any]) -> Table:
    if source.role == "edges":
        ends, place = ["source", "target"], "edge"
        records = [([ids[a], ids[b]], values) for a, b, values in network.edges(data=True)]
    else:
        ends, place = ["node"], "node"
        records = [([ids[node]], values) for node, values in network.nodes(data=True)]
    names = list(
        dict.fromkeys(
            name
            for _, values in records
            for name, value in values.items()
            if not isinstance(value, dict | list) and name != "id"
        )
    )
    source.check_columns(len(ends) + len(names))
    rows = [list(map(_text, [*own, *map(values.get, names)])) for own, values in records]
    schema = dict.fromkeys(column_names(len(ends) + len(names)), pl.String)
    block = trimmed(pl.DataFrame(rows, schema, orient="row"))
    block = block.with_columns(pl.int_range(pl.len()).alias(LINE) + 1)
    nodes = trimmed(pl.DataFrame({"id": map(_text, ids.values())}, {"id": pl.String}))
    return Table(
        source,
        ends + [_text(name) or "" for name in names],
        True,
        lambda: iter([block]),
        Format(format=kind),
        len(block),
        place=place,
        directed=network.is_directed(),
        nodes=nodes["id"].drop_nulls(),
    )


def _text(value: Any) -> str | None:
    # A character reference may name half of a surrogate pair, which is no text.
    return None if value is None else str(value).encode(errors="backslashreplace").decode()
