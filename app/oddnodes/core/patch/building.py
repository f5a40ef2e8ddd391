"""A small graph cut around a few nodes of a stored one, with an overlay laid in.

The fit's own feature code runs on the patch, and gives its fresh nodes the values that they would
have in the whole enlarged graph. The work depends on their degrees, not on the graph's size.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.runs import distinct, ranges
from oddnodes.core.patch.cutting import Centres, choose_pairs, samples
from oddnodes.core.patch.overlay import FeatureValue, NodeFeatures, Overlay
from oddnodes.core.types import Array, Nodes
from oddnodes.errors import InvalidInputError

HUB_ROWS_PER_NEW_ROW = 10  # a node that the overlay changes by a tenth or more is never a hub
FAR_ROWS = 16  # kept of a pair that belongs to no fresh node


@dataclass(frozen=True, eq=False)
class Patch:
    graph: Graph
    stored: Nodes  # node -> its number in the stored graph, or -1 for a new one
    asked: Nodes  # each asked id's node, or -1 for an unknown one
    fresh: Nodes  # asked or touched, sorted: their transfers and egonets are whole, but for hubs
    touched: Array  # node -> whether the overlay names it
    edges: Nodes  # the overlay's, as rows of (source, target)
    hub: Array  # node -> whether it is fresh, but only a sample of its pairs is here

    def frozen(self, table: Array, fill: float = nan) -> Array:
        """A stored table's rows for the patch's nodes, with `fill` for the new ones."""
        rows = np.asarray(table)[self.stored]
        rows[self.stored < 0] = fill
        return rows

    def lay(self, table: Array, fresh_values: Array) -> Array:
        """`frozen`, with new values for the fresh nodes. Hubs keep their stored rows."""
        rows, whole = self.frozen(table, 0), ~self.hub[self.fresh]
        rows[self.fresh[whole]] = fresh_values[whole]
        return rows


def cut_patch(
    graph: Graph,
    overlay: Overlay,
    asked: Sequence[str],
    *,
    hub_rows: int = 2000,
    paths: bool = False,
) -> Patch:
    """A hub has over `hub_rows` transfers. With `paths`, the patch also holds what motifs need."""
    ends = [end for edge in overlay.edges for end in edge[:2]]
    named = [*ends, *overlay.features]
    number = {name: graph.ids.find(name) for name in {*named, *asked}}
    new = sorted({name for name in named if number[name] < 0})
    # Until the patch is numbered, new nodes follow the stored ones.
    number |= {name: graph.node_count + place for place, name in enumerate(new)}
    end_nodes, touched, wanted = (
        np.array([number[name] for name in names], np.int64) for names in (ends, named, asked)
    )
    fresh = distinct(np.append(touched, wanted[wanted >= 0]))
    new_rows = np.bincount(np.searchsorted(fresh, end_nodes), minlength=len(fresh))
    centres = Centres(fresh, hub_rows + HUB_ROWS_PER_NEW_ROW * new_rows, np.isin(fresh, wanted))
    pairs, whole, hubs = choose_pairs(graph, centres, end_nodes[::2], end_nodes[1::2], paths)

    sources, targets = graph.source[pairs], graph.target[pairs]
    nodes = distinct(np.concatenate([sources, targets, fresh]))
    ids, order = _ids(graph.ids, nodes[: len(nodes) - len(new)], new)
    renumbered = np.empty(len(nodes), np.int32)
    renumbered[order] = np.arange(len(nodes))
    stored = np.where(nodes[order] < graph.node_count, nodes[order], -1).astype(np.int32)

    def local(numbers: Array) -> Nodes:
        return renumbered[np.searchsorted(nodes, numbers)]

    def flags(numbers: Array) -> Array:
        return np.bincount(local(numbers), minlength=len(nodes)) > 0

    sources, targets, edges = local(sources), local(targets), local(end_nodes).reshape(-1, 2)
    kept, amount, time, count = _rows(graph, pairs, whole, overlay)
    source, target = (
        np.append(np.repeat(old, kept), added)
        for old, added in ((sources, edges[:, 0]), (targets, edges[:, 1]))
    )
    cut = build_graph(ids, source, target, amount, time, count, directed=graph.directed)
    if (short := kept < graph.row_start[pairs + 1] - graph.row_start[pairs]).any():
        _restore_totals(graph, pairs[short], cut, sources[short], targets[short])
    features = np.asarray(graph.features)[stored]
    features[stored < 0] = nan
    for name, given in overlay.features.items():
        _set_features(graph, features[local(np.array(number[name]))], name, given)
    cut = replace(
        cut,
        weighted=graph.weighted,
        time_unit=graph.time_unit,
        features=features,
        feature_names=graph.feature_names,
        categories=graph.categories,
    )
    if paths:
        cut.derived["pair_counts"] = (
            _pair_counts(graph.out_start, cut.out_start, stored, sources),
            _pair_counts(graph.in_start, cut.in_start, stored, targets),
        )
    asked_nodes = np.full(len(wanted), -1, np.int32)
    asked_nodes[wanted >= 0] = local(wanted[wanted >= 0])
    return Patch(
        cut, stored, asked_nodes, np.sort(local(fresh)), flags(touched), edges, flags(hubs)
    )


def _ids(ids: NodeIds, old: Array, new: list[str]) -> tuple[NodeIds, Array]:
    """The old nodes' ids with the new ones sorted in, and where each came from."""
    starts = ids.start[old]
    sizes = ids.start[old + 1] - starts
    known = NodeIds(ids.text[ranges(starts, sizes)], np.append(0, np.cumsum(sizes)))
    if not new:
        return known, np.arange(len(old))
    added = NodeIds.from_sorted(new)
    places = np.array([bisect_left(range(len(old)), name, key=known.__getitem__) for name in new])
    text = np.insert(known.text, np.repeat(known.start[places], np.diff(added.start)), added.text)
    order = np.insert(np.arange(len(old)), places, len(old) + np.arange(len(new)))
    return NodeIds.from_text(text.tobytes()), order


def _rows(
    graph: Graph, pairs: Array, whole: Array, overlay: Overlay
) -> tuple[Array, Array, Array | None, Array | None]:
    """How many rows each pair keeps, then the amounts, times and counts of those and the new ones.

    A long pair that is not `whole` keeps an even sample of its rows.
    """
    first = graph.row_start[pairs]
    size = graph.row_start[pairs + 1] - first
    kept = np.where(whole, size, np.minimum(size, FAR_ROWS))
    rows = samples(first, size, kept)
    weights = [1.0 if edge.weight is None else edge.weight for edge in overlay.edges]
    times = [nan if edge.time is None else edge.time for edge in overlay.edges]
    return (
        kept,
        np.append(graph.amount[rows], weights),
        np.append(graph.time[rows], times) if graph.timed else None,
        np.append(graph.row_count[rows], np.ones(len(times))) if len(graph.row_count) else None,
    )


def _restore_totals(graph: Graph, pairs: Array, cut: Graph, sources: Nodes, targets: Nodes) -> None:
    """Give sampled pairs the weight and the count of the rows that they lost."""
    first, kept = graph.row_start[pairs], np.full(len(pairs), FAR_ROWS)
    rows = samples(first, graph.row_start[pairs + 1] - first, kept).reshape(-1, FAR_ROWS)
    keys = cut.source.astype(np.int64) << 32 | cut.target
    places = keys.searchsorted(sources.astype(np.int64) << 32 | targets)
    counted = graph.row_count[rows].sum(axis=1) if len(graph.row_count) else FAR_ROWS
    cut.weight[places] += graph.weight[pairs] - graph.amount[rows].sum(axis=1)
    cut.count[places] += graph.count[pairs] - counted


def _pair_counts(old_start: Array, new_start: Array, stored: Nodes, copied: Nodes) -> Array:
    """Each node's pairs on one side in the enlarged graph: the stored ones, and those added."""
    added = np.diff(new_start) - np.bincount(copied, minlength=len(stored))
    return added + np.where(stored < 0, 0, old_start[stored + 1] - old_start[stored])


def _set_features(graph: Graph, row: Array, node: str, given: NodeFeatures) -> None:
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
