"""The feature values that a live call sends, checked and written over the stored ones."""

from bisect import bisect_left
from collections.abc import Sequence
from math import nan

from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.overlay import FeatureValue, NodeFeatures
from oddnodes.core.types import Array
from oddnodes.errors import InvalidInputError


def set_features(graph: Graph, row: Array, node: str, given: NodeFeatures) -> None:
    names = graph.feature_names
    if not names:
        raise InvalidInputError(
            "This model's graph has no feature file. Leave `features` out, and send `edges`."
        )
    if isinstance(given, Sequence):
        if len(given) != len(names):
            raise InvalidInputError(
                f"`features` of {node!r} has {len(given)} values, but the graph has {len(names)} "
                "columns. Send one for each, or an object by name."
            )
        given = dict(zip(names, given, strict=True))
    places = {name: place for place, name in enumerate(names)}
    for name, value in given.items():
        if name not in places:
            raise InvalidInputError(
                f"`features` of {node!r} names the column {name!r}, which the graph lacks. "
                f"Its columns begin {names[:10]}."
            )
        try:
            row[places[name]] = _as_number(value, graph.categories.get(name))
        except (ValueError, OverflowError):
            raise InvalidInputError(
                f"`features` of {node!r} gives {value!r} for {name!r}. Send a number or null."
            ) from None


def _as_number(value: FeatureValue, categories: list[str] | None) -> float:
    if value is None:
        return nan
    if categories is None:
        return float(value)
    text = value if isinstance(value, str) else f"{value:.15g}"
    place = bisect_left(categories, text)
    # A value that the graph never had is none of the known ones.
    return place if categories[place : place + 1] == [text] else len(categories)
