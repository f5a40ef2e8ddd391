"""The feature file as numeric columns, laid out at fit time and matched by name ever after."""

from bisect import bisect_left

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes, Plain
from oddnodes.errors import InvalidInputError

MOST_CATEGORIES = 24
LARGEST = 1e30  # sums of these still fit in single precision


def learn_attributes(graph: Graph) -> Plain:
    """A text column becomes a flag for each of its commonest values."""
    flagged = {}
    for name, values in graph.categories.items():
        codes = graph.features[:, graph.feature_names.index(name)]
        counts = np.bincount(codes[np.isfinite(codes)].astype(np.int64))
        commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
        flagged[name] = [values[code] for code in commonest.tolist()]
    return {"columns": list(graph.feature_names), "categories": flagged}


def attribute_names(layout: Plain) -> list[str]:
    flagged = layout["categories"]
    numbers = [name for name in layout["columns"] if name not in flagged]
    return numbers + [f"{name}={value}" for name in flagged for value in flagged[name]]


def attribute_rows(layout: Plain, graph: Graph, nodes: Nodes | slice | None = None) -> Floats:
    """Nodes x `attribute_names`, with NaN for what is missing or infinite."""
    place = {name: column for column, name in enumerate(graph.feature_names)}
    if missing := [name for name in layout["columns"] if name not in place]:
        raise InvalidInputError(
            f"The model needs {len(missing)} feature column(s) that this graph lacks, such as "
            f"{missing[:5]}. Upload the graph with a `features` file that has them."
        )
    features, flagged = (
        graph.features[slice(None) if nodes is None else nodes],
        layout["categories"],
    )
    numbers = [name for name in layout["columns"] if name not in flagged]
    if text := [name for name in numbers if name in graph.categories]:
        raise InvalidInputError(
            f"The feature column {text[0]!r} holds text, but the model was fitted on numbers. "
            "Correct that column of the `features` file."
        )
    rows = features.take([place[name] for name in numbers], axis=1) if numbers else features[:, :0]
    rows[np.isinf(rows)] = np.nan
    blocks = [np.clip(rows, -LARGEST, LARGEST, out=rows)]
    for name, values in flagged.items():
        column = features[:, place[name], None]
        codes = [_code(value, graph.categories.get(name)) for value in values]
        blocks.append(np.where(np.isnan(column), np.nan, column == np.array(codes)))
    return np.hstack(blocks) if flagged else rows


def _code(value: str, values: list[str] | None) -> float:
    if values is None:  # in this graph, all of the column's values happen to be numbers
        return float(value) if value.removeprefix("-").replace(".", "", 1).isdecimal() else np.nan
    place = bisect_left(values, value)
    return place if values[place : place + 1] == [value] else np.nan
