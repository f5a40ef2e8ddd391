"""GML and GraphML. As `edges` such a file gives its edges; otherwise its nodes' attributes."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import polars as pl

from oddnodes.ingest.formats.safe_xml import local_name, reading_xml
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source, quoted
from oddnodes.ingest.table import LINE, Table, column_names, trimmed

_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
# GML wants a point in every real number, and NetworkX reads 2e-05 as 2 and a key `e`.
_TEXT_OR_BARE_EXPONENT = re.compile(r'"[^"]*"|(?<![\w.])([0-9]+)([eE][+-]?[0-9]+)\b')


def open_graphml(source: Source, path: Path) -> Table:
    import networkx  # slow to import, and seldom needed

    with reading_xml(source):
        root = ElementTree.parse(path).getroot()
        elements: dict[str, list[ElementTree.Element]] = {"key": [], "node": [], "edge": []}
        for element in root.iter():
            element.tag = (
                local_name(element.tag) if element.tag.startswith(_GRAPHML) else element.tag
            )
            elements.get(element.tag, []).append(element)
        for key in elements["key"]:
            _apply_key(key, elements)
        root.set("xmlns", _GRAPHML.strip("{}"))
        text = ElementTree.tostring(root, "unicode")
    network = _parse(source, "GraphML", lambda: networkx.parse_graphml(text, force_multigraph=True))
    if network.number_of_edges() != len(elements["edge"]):
        raise source.error("the file holds several graphs, or edges that share an id.")
    return _as_table(source, "graphml", network, {node: node for node in network})


def _apply_key(key: ElementTree.Element, elements: dict[str, list[ElementTree.Element]]) -> None:
    """Spell out what the standard leaves optional, and NetworkX needs."""
    name, default = key.get("id", ""), key.find("default")
    if "yfiles.type" not in key.attrib:
        key.attrib.setdefault("attr.name", name)
    if default is None:
        return
    key.remove(default)
    owner = key.get("for", "all")
    for kind in (kind for kind in ("node", "edge") if owner in (kind, "all")):
        for element in elements[kind]:
            if all(data.get("key") != name for data in element):
                ElementTree.SubElement(element, "data", key=name).text = default.text


def open_gml(source: Source, path: Path) -> Table:
    import networkx

    def parse() -> Any:
        # Most writers repeat an edge without declaring a multigraph.
        text = path.read_text("utf-8-sig")
        text = re.sub(r"(?m)^\s*?graph\s*\[", "graph [ multigraph 1 ", text, count=1)
        text = _TEXT_OR_BARE_EXPONENT.sub(lambda m: f"{m[1]}.0{m[2]}" if m[1] else m[0], text)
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
