"""A file of node features: numbers, text as categories, and perhaps each node's time."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl

from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.types import Floats, Nodes, Plain
from oddnodes.ingest.columns import names
from oddnodes.ingest.feature_columns import FeatureColumns, as_categories
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.node_rows import NodeRows
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.source import Source, listed
from oddnodes.ingest.table import Table
from oddnodes.ingest.values.times import TimeReader


@dataclass
class Features:
    rows: NodeRows
    names: list[str]
    values: Floats  # rows x columns
    categories: dict[str, list[str]]
    time: Floats
    time_unit: TimeUnit | None


def read_features(
    table: Table, mapping: Mapping, numbering: Numbering, label: str | None, base: Graph | None
) -> tuple[Features, Plain]:
    """`label` names the column that must not become a feature."""
    rows = NodeRows(table, "feature_id", mapping.feature_id, numbering)
    time_columns = table.find("node_time", mapping.node_time or "none", most=2)
    others = table.others([*rows.columns, *time_columns])
    ignored = [column for column in others if _is_no_feature(table, column, label)]
    columns = table.others([*rows.columns, *time_columns, *ignored])
    feature_names = table.labels(columns)
    if twice := [name for name, count in Counter(feature_names).items() if count > 1]:
        raise table.source.error(f"several columns are named {listed(twice)}. Rename them.")

    reader = FeatureColumns(table, columns, mapping, base)
    way_out = "Correct it, or set `node_time` to another column."
    times = TimeReader(table, time_columns, way_out, mapping.date_order)
    for block in table.blocks():
        rows.add(block)
        reader.add(block)
        if time_columns:
            times.add(block)
    values, categories, about = reader.finish()
    time, unit = (
        times.finish(base.node_time_unit if base else None) if time_columns else (np.empty(0), None)
    )
    read = asdict(table.describe({"feature_id": rows.columns, "node_time": time_columns}, ignored))
    read |= {**about, "time_unit": unit, "blank_times": int(np.isnan(time).sum())}
    return Features(rows, feature_names, values, categories, time, unit), read


def with_features(source: Source, graph: Graph, new: Features, nodes: Nodes) -> Graph:
    """Write the rows into a graph whose arrays are not yet shared."""
    if new.time_unit:
        if graph.node_time_unit not in (None, new.time_unit):
            raise source.error("`node_time` has dates in only one of this file and the base graph.")
        time = graph.node_time if graph.node_time_unit else np.full(graph.node_count, np.nan)
        time[nodes] = new.time
        graph = replace(graph, node_time=time, node_time_unit=new.time_unit)
    if not new.names:
        return graph
    if not graph.feature_names:
        features = np.full((graph.node_count, len(new.names)), np.nan)
        features[nodes] = new.values
        return replace(graph, features=features, feature_names=new.names, categories=new.categories)
    if differing := sorted(set(graph.feature_names) ^ set(new.names)):
        raise source.error(
            f"the columns must be those of the base graph, but only one of the two has "
            f"{listed(differing)}."
        )
    place_of = {name: place for place, name in enumerate(new.names)}
    graph.features[nodes] = new.values[:, [place_of[name] for name in graph.feature_names]]
    is_new = np.zeros(graph.node_count, bool)
    is_new[nodes] = True
    categories = {}
    for place, name in enumerate(graph.feature_names):
        if name in new.categories:
            old = graph.categories.get(name, [])
            codes = pl.Series(graph.features[:, place] + is_new * len(old), nan_to_null=True)
            text = pl.Series(old + new.categories[name], dtype=pl.String).gather(
                codes.cast(pl.Int64)
            )
            categories[name], graph.features[:, place] = as_categories(text)
    return replace(graph, categories=categories)


def _is_no_feature(table: Table, column: int, label: str | None) -> bool:
    name = table.columns[column]
    is_index = table.has_header and column == 0 and names.is_row_index(name)
    return is_index or (label is not None and names.key(table.label(column)) == names.key(label))
