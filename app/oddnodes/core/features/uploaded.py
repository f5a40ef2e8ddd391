"""The feature file as numeric columns, chosen at the fit and matched by name ever after."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Nodes
from oddnodes.errors import InvalidInputError

MOST_CATEGORIES = 24
LARGEST = 1e30  # sums of these still fit in single precision


@dataclass(frozen=True)
class UploadedColumns:
    """A text column becomes a flag for each of its commonest values."""

    numbers: list[str]
    categories: dict[str, list[str]]

    @classmethod
    def fit(cls, graph: Graph) -> Self:
        flagged = {}
        for name, values in graph.categories.items():
            codes = graph.features[:, graph.feature_names.index(name)]
            counts = np.bincount(codes[np.isfinite(codes)].astype(np.int64))
            commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
            flagged[name] = [values[code] for code in commonest.tolist()]
        return cls([name for name in graph.feature_names if name not in flagged], flagged)

    @cached_property
    def columns(self) -> list[Column]:
        flags = [f"{name}={value}" for name, values in self.categories.items() for value in values]
        return [
            Column(f"feature:{title}", title, "uploaded", shared=True)
            for title in self.numbers + flags
        ]

    def transform(self, graph: Graph, nodes: Nodes | slice = slice(None)) -> Floats:
        """Nodes x `columns`, with NaN for what is missing or infinite."""
        place = {name: column for column, name in enumerate(graph.feature_names)}
        if missing := [name for name in (*self.numbers, *self.categories) if name not in place]:
            raise InvalidInputError(
                f"The model needs {len(missing)} feature column(s) that this graph lacks, such as "
                f"{missing[:5]}. Upload the graph with a `features` file that has them."
            )
        if text := [name for name in self.numbers if name in graph.categories]:
            raise InvalidInputError(
                f"The feature column {text[0]!r} holds text, but the model was fitted on numbers. "
                "Correct that column of the `features` file."
            )
        features = graph.features[nodes]
        rows = features.take(np.array([place[name] for name in self.numbers], np.intp), axis=1)
        rows[np.isinf(rows)] = np.nan
        blocks = [np.clip(rows, -LARGEST, LARGEST, out=rows)]
        for name, values in self.categories.items():
            column = features[:, place[name], None]
            codes = [category_code(value, graph.categories.get(name)) for value in values]
            blocks.append(np.where(np.isnan(column), np.nan, column == np.array(codes)))
        return np.hstack(blocks) if self.categories else rows


def category_code(value: str, values: list[str] | None) -> float:
    if values is None:  # in this graph, all of the column's values happen to be numbers
        return float(value) if value.removeprefix("-").replace(".", "", 1).isdecimal() else np.nan
    place = bisect_left(values, value)
    return place if values[place : place + 1] == [value] else np.nan
