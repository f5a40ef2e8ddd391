"""A small graph cut around a few nodes of a stored one, with an overlay laid in.

The fit's own feature code runs on the patch, and gives its fresh nodes the values that they would
have in the whole enlarged graph. The work depends on their degrees, not on the graph's size.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from oddnodes.core.features.ledger import row_amounts, transfer_columns
from oddnodes.core.features.trips import MOST_ROWS
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import one_ended_counts, one_ended_transfers
from oddnodes.core.graph.runs import distinct, ranges
from oddnodes.core.graph.transfers import NO_NODE, NO_VALUE
from oddnodes.core.patch.cutting import Centres, choose_pairs
from oddnodes.core.patch.features import set_features
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Nodes

HUB_ROWS_PER_NEW_ROW = 10  # a node that the overlay changes by a tenth or more is never a hub
FAR_ROWS = 16  # the latest rows of a pair that belongs to no fresh node, where no motif reads it


@dataclass(frozen=True, eq=False)
class Patch:
    graph: Graph
    stored: Nodes  # node -> its number in the stored graph, or -1 for a new one
    asked: Nodes  # each asked id's node, or -1 for an unknown one
    fresh: Nodes  # asked or touched, sorted: their transfers and egonets are whole, but for hubs
    touched: Array  # node -> whether the overlay names it
    edges: Nodes  # the overlay's, as rows of (source, target)
    hub: Array  # node -> whether it is fresh, but only some of its pairs are here

    def frozen(self, table: Array, fill: float = nan) -> Array:
        """A stored table's rows for the patch's nodes, with `fill` for the new ones."""
        rows = np.asarray(table)[self.stored]
        rows[self.stored < 0] = fill
        return rows

    def lay(self, table: Array, fresh_values: Array, only: Array | bool = True) -> Array:
        """`frozen`, with new values for the fresh nodes in the mask `only`, but not for hubs.

        What a node reads of other nodes is laid for the `touched` only. Else its score would
        depend on which of them were asked for too.
        """
        rows, chosen = self.frozen(table, 0), (only & ~self.hub)[self.fresh]
        rows[self.fresh[chosen]] = fresh_values[chosen]
        return rows

    def beside(self, changed: Array) -> Array:
        """The mask `changed`, and the nodes that deal with one of those. Hubs are left out."""
        near, source, target = changed.copy(), self.graph.source, self.graph.target
        near[source[changed[target]]] = near[target[changed[source]]] = True
        return near & ~self.hub


def cut_patch(
    graph: Graph,
    overlay: Overlay,
    asked: Sequence[str],
    *,
    hub_rows: int = 2000,
    hub_sample: int = 0,
    paths: bool = False,
) -> Patch:
    """A hub has over `hub_rows` transfers, and brings only `hub_sample` pairs on each side.

    With `paths`, the patch also holds what motifs need.
    """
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
    centres = Centres(fresh, hub_rows + HUB_ROWS_PER_NEW_ROW * new_rows, hub_sample)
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

    old_ends, edges = local(np.column_stack([sources, targets])), local(end_nodes).reshape(-1, 2)
    kept, rows = _kept_rows(graph, pairs, whole, MOST_ROWS if paths else FAR_ROWS)
    read = np.setdiff1d(fresh, hubs, assume_unique=True)
    one_ended, lone_ends = _one_ended(graph, read, local(read))
    source, target = np.vstack([np.repeat(old_ends, kept, axis=0), lone_ends, edges]).T
    columns = _columns(graph, rows, one_ended, overlay)
    cut = build_graph(ids, source, target, *columns, directed=graph.directed)
    _restore_totals(graph, pairs, kept, rows, cut, old_ends)
    features = np.asarray(graph.features)[stored]
    features[stored < 0] = nan
    for name, given in overlay.features.items():
        set_features(graph, features[local(np.array(number[name]))], name, given)
    segment = graph.segment
    if segment is not None:
        segment = replace(segment, codes=np.where(stored < 0, NO_VALUE, segment.codes[stored]))
    cut = replace(
        cut,
        weighted=graph.weighted,
        time_unit=graph.time_unit,
        features=features,
        feature_names=graph.feature_names,
        categories=graph.categories,
        segment=segment,
    )
    if paths:
        cut.derived["pair_counts"] = (
            _pair_counts(graph.out_start, cut.out_start, stored, old_ends[:, 0]),
            _pair_counts(graph.in_start, cut.in_start, stored, old_ends[:, 1]),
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


def _kept_rows(graph: Graph, pairs: Array, whole: Array, latest: int) -> tuple[Array, Array]:
    """How many rows each pair keeps, and which: all if `whole`, else its first and `latest`."""
    first, stop = graph.row_start[pairs], graph.row_start[pairs + 1]
    kept = np.where(whole, stop - first, np.minimum(stop - first, latest + 1))
    rows = ranges(stop - kept, kept)
    rows[np.cumsum(kept) - kept] = first
    return kept, rows


def _columns(
    graph: Graph, rows: Array, one_ended: Nodes, overlay: Overlay
) -> tuple[Array, Array | None, Array | None]:
    """The amounts, times and counts of stored rows, then one-ended transfers, then new ones."""
    amount, time, count = transfer_columns(graph, one_ended) if len(one_ended) else np.empty((3, 0))
    weights = [1.0 if edge.weight is None else edge.weight for edge in overlay.edges]
    times = [nan if edge.time is None else edge.time for edge in overlay.edges]
    counted = len(graph.row_count) > 0
    return (
        np.concatenate([row_amounts(graph, rows), amount, weights]),
        np.concatenate([graph.time[rows], time, times]) if graph.timed else None,
        np.concatenate([graph.row_count[rows], count, np.ones(len(times))]) if counted else None,
    )


def _one_ended(graph: Graph, nodes: Array, local: Nodes) -> tuple[Nodes, Array]:
    """The nodes' one-ended transfers, and their ends in the patch as rows of (source, target)."""
    if not len(graph.one_ended):
        return graph.one_ended, np.empty((0, 2), np.int32)
    transfers = one_ended_transfers(graph, nodes)
    owner = np.repeat(local, one_ended_counts(graph, nodes))
    ends = np.column_stack([graph.transfers.source[transfers], graph.transfers.target[transfers]])
    return transfers, np.where(ends == NO_NODE, NO_NODE, owner[:, None])


def _restore_totals(
    graph: Graph, pairs: Array, kept: Array, rows: Array, cut: Graph, ends: Array
) -> None:
    """Give shortened pairs the weight and the count of the rows that they lost."""
    short = kept < graph.row_start[pairs + 1] - graph.row_start[pairs]
    if not short.any():
        return
    keys = cut.source.astype(np.int64) << 32 | cut.target
    places = keys.searchsorted(ends[short, 0].astype(np.int64) << 32 | ends[short, 1])
    starts = np.cumsum(kept) - kept
    counted = np.add.reduceat(graph.row_count[rows], starts) if len(graph.row_count) else kept
    cut.weight[places] += (graph.weight[pairs] - np.add.reduceat(graph.amount[rows], starts))[short]
    cut.count[places] += (graph.count[pairs] - counted)[short]


def _pair_counts(old_start: Array, new_start: Array, stored: Nodes, copied: Nodes) -> Array:
    """Each node's pairs on one side in the enlarged graph: the stored ones, and those added."""
    added = np.diff(new_start) - np.bincount(copied, minlength=len(stored))
    return added + np.where(stored < 0, 0, old_start[stored + 1] - old_start[stored])
