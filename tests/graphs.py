"""Small graphs for tests, and the way to the public data sets."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.graph.transfers import NO_NODE

PUBLIC_DATA = Path(
    os.environ.get("ODDNODES_PUBLIC_DATA", Path(__file__).parents[2] / "shared" / "data")
)


def public_data(name):
    path = PUBLIC_DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not in ODDNODES_PUBLIC_DATA")
    return path


def row_ends(graph):
    """The source and the target of every row."""
    rows = np.diff(graph.row_start)
    return np.repeat(graph.source, rows), np.repeat(graph.target, rows)


def graph_of(rows, *, isolated=(), directed=True, features=None, labels=None, time_unit="steps"):
    """Rows are (source, target[, amount[, time]]); None is a blank end. The rest go by id."""
    rows = list(rows)
    names = {str(end) for row in rows for end in row[:2] if end is not None}
    names = sorted(names | {str(node) for node in (*isolated, *(features or ()), *(labels or ()))})
    number = {"None": NO_NODE} | {name: place for place, name in enumerate(names)}
    columns = list(zip(*rows, strict=True)) or [(), ()]
    graph = build_graph(
        NodeIds.from_sorted(names),
        *(np.array([number[str(end)] for end in column], np.int32) for column in columns[:2]),
        *(np.array(column, float) for column in columns[2:]),
        directed=directed,
        time_unit=time_unit,
    )
    if features:
        width = len(next(iter(features.values())))
        values = np.full((len(names), width), np.nan)
        values[[number[str(node)] for node in features]] = list(features.values())
        graph = replace(graph, features=values, feature_names=[f"f{i}" for i in range(width)])
    if labels:
        known = np.full(len(names), UNLABELLED, np.int8)
        known[[number[str(node)] for node in labels]] = list(labels.values())
        graph = replace(graph, labels=known)
    return graph
