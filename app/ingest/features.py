"""A file of node features: numbers, text as categories, and perhaps each node's time."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from app.core.graph import Graph, TimeUnit
from app.core.types import Floats, Nodes, Plain
from app.ingest import names
from app.ingest.mapping import Mapping
from app.ingest.node_rows import NodeRows
from app.ingest.numbering import Numbering
from app.ingest.numbers import NumberReader, holds_numbers
from app.ingest.source import Source, listed
from app.ingest.table import Table, as_text
from app.ingest.times import TimeReader

_WAY_OUT = "Correct it, or name the column in `text_features` to read it as categories."
_TRUTH = {"true": "1", "false": "0"}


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
    time_columns = table.find("node_time", mapping.node_time or "none")[:2]
    others = table.others([*rows.columns, *time_columns])
    ignored = [column for column in others if _is_no_feature(table, column, label)]
    columns = table.others([*rows.columns, *time_columns, *ignored])
    feature_names = table.labels(columns)
    if twice := [name for name, count in Counter(feature_names).items() if count > 1]:
        raise table.source.error(f"several columns are named {listed(twice)}. Rename them.")

    is_text = _known_kinds(table, columns, mapping, base)
    numbers = NumberReader(table, columns, mapping.decimal)
    times = TimeReader(table, time_columns, "node_time", mapping.date_order)
    parts: list[Floats] = []
    texts: dict[int, list[pl.Series]] = {}
    done = 0
    for block in table.blocks():
        rows.add(block)
        if time_columns:
            times.add(block)
        part = np.full((len(columns), len(block)), np.nan)
        for place, column in enumerate(columns):
            cells = block.to_series(column)
            if not is_text.get(column) and _holds_truth(cells):
                cells = cells.str.to_lowercase().replace(_TRUTH)
                block = block.with_columns(cells)
            if column not in is_text and (is_numeric := holds_numbers(cells)) is not None:
                is_text[column] = not is_numeric
            if is_text.get(column):
                blanks = pl.repeat(None, done, dtype=pl.String, eager=True)
                texts.setdefault(place, [blanks]).append(as_text(cells).str.normalize("NFC"))
            elif column in is_text:
                part[place] = numbers.read(block, column, _WAY_OUT)
        parts.append(part.T)
        done += len(block)

    values = np.concatenate(parts)
    del parts
    is_infinite = np.isinf(values)
    values[is_infinite] = np.nan
    categories = {}
    for place, pieces in sorted(texts.items()):
        text = pl.concat(pieces)
        categories[feature_names[place]] = text.drop_nulls().unique().sort().to_list()
        values[:, place] = text.rank("dense").to_numpy() - 1.0
    time, unit = (
        times.finish(base.node_time_unit if base else None) if time_columns else (np.empty(0), None)
    )
    read = table.describe({"feature_id": rows.columns, "node_time": time_columns}, ignored) | {
        "features": len(columns),
        "text_columns": list(categories),
        "decimal": numbers.decimal,
        "missing_values": int(np.isnan(values).sum()),
        "infinite_values": int(is_infinite.sum()),
        "time_unit": unit,
        "blank_times": int(np.isnan(time).sum()),
    }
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
            categories[name] = text.drop_nulls().unique().sort().to_list()
            graph.features[:, place] = text.rank("dense").to_numpy() - 1.0
    return replace(graph, categories=categories)


def _is_no_feature(table: Table, column: int, label: str | None) -> bool:
    name = table.columns[column]
    is_index = table.has_header and column == 0 and names.is_row_index(name)
    return is_index or (label is not None and names.key(table.label(column)) == names.key(label))


def _known_kinds(
    table: Table, columns: list[int], mapping: Mapping, base: Graph | None
) -> dict[int, bool]:
    """Whether a column is text, where the caller or the base graph has said."""
    wanted = filter(str.strip, (mapping.text_features or "").split(","))
    is_text = {column: True for name in wanted for column in table.find("text_features", name)}
    if base is not None:
        has_values = ~np.isnan(base.features).all(axis=0)
        filled = {name for name, has in zip(base.feature_names, has_values, strict=True) if has}
        for column in columns:
            if (name := table.label(column)) in filled or name in base.categories:
                is_text[column] = name in base.categories
    return is_text


def _holds_truth(cells: pl.Series) -> bool:
    first = cells.first(ignore_nulls=True)
    return (
        isinstance(first, str)
        and first.lower() in _TRUTH
        and (cells.str.to_lowercase().is_in([*_TRUTH, *names.MISSING]).all())
    )
