"""Amounts that jump: on one edge, on a new edge, or across a node's whole business."""

from collections.abc import Iterator

import numpy as np

from oddnodes.core.change.patterns import CODES
from oddnodes.core.change.signals.signal import Description, Signal, strongest
from oddnodes.core.change.signals.tails import (
    MAD_TO_SD,
    SizeGroups,
    materiality,
    quantile,
    size_surprise,
    student_surprise,
)
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Changes
from oddnodes.core.types import Array, Floats

LEAST_EDGE_SCALE = 0.25  # of the log-ratio
LEAST_VOLUME_SCALE = 0.1
FEWEST_PEERS = 5  # below this many, their median shift could be the anomaly itself
PRIOR_EDGES = 10  # the weight of the belief that a node's edges are as steady as any
LARGEST_SQUARE = 6
LARGEST_LOG_RATIO = 200
ONE_EDGE_SHARE = 0.6
SURGE_FACTOR = 2  # a total that changed by less only rose or fell
# Size alone says less than a change does, so it has to be rarer to score the same.
SIZE_DISCOUNT = 2.0


def amount_signals(changes: Changes, volatility: Volatility) -> Iterator[Signal]:
    if len(changes.kept):
        yield _jumps(changes, volatility)
    for side, ends in (("outflow", changes.source), ("inflow", changes.target)):
        yield from _volume_shift(changes, volatility, side, ends)
    if len(changes.new):
        yield _outsized_new_edges(changes, changes.after, "large_new_flow")
        if changes.transfers.max() > 1:
            yield _outsized_new_edges(changes, np.maximum(changes.transfers, 1), "burst")


def _shifts(before: Floats, after: Floats, group: int) -> tuple[Floats, Floats, Floats]:
    """Log-ratios less the typical one for their size; that typical one; and the spread.

    A shift is no larger than the item's own change, and has its sign. So an amount that stayed
    put, or fell less than its peers, never reads as one that rose.
    """
    before, after = np.log(before), np.log(after)
    ratio = np.clip(after - before, -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)
    if len(ratio) < FEWEST_PEERS:
        return ratio, np.zeros(len(ratio)), np.zeros(len(ratio))
    peers = SizeGroups(before + after, group)
    typical = peers.quantile(ratio, 0.5)
    shift = np.clip(ratio - typical, np.minimum(ratio, 0), np.maximum(ratio, 0))
    return shift, typical, MAD_TO_SD * peers.quantile(np.abs(ratio - typical), 0.5)


def _jumps(changes: Changes, volatility: Volatility) -> Signal:
    """Each edge's log-ratio, against edges of its size, its own past, and its ends' other edges."""
    kept = changes.kept
    source, target = changes.source[kept], changes.target[kept]
    shift, typical, scale = _shifts(changes.before[kept], changes.after[kept], group=400)
    squares = (shift / np.maximum(scale, LEAST_EDGE_SCALE / 4)) ** 2
    scale *= np.sqrt(volatility.recall_and_learn("edge", changes.pair[kept], squares))
    squares = np.minimum((shift / np.maximum(scale, LEAST_EDGE_SCALE)) ** 2, LARGEST_SQUARE)
    edges = changes.at_both_ends(kept)
    restless = (changes.at_both_ends(kept, squares) + PRIOR_EDGES) / (edges + PRIOR_EDGES)
    scale = np.maximum(scale, LEAST_EDGE_SCALE)
    scale *= np.sqrt(np.maximum(np.maximum(restless[source], restless[target]), 1))
    surprise = student_surprise(shift / scale)

    notable = np.flatnonzero(surprise > 1)
    ends = np.append(source[notable], target[notable])
    notable = np.tile(notable, 2)
    moved = np.abs(changes.after[kept[notable]] - changes.before[kept[notable]])
    credit = surprise[notable] - np.log(edges[ends])  # a node is tested once for each edge
    credit *= materiality(moved, changes.business[ends])
    score, best = strongest(changes.node_count, ends, credit)

    def describe(nodes: Array) -> Description:
        edge = notable[best[nodes]]
        pattern = np.where(shift[edge] < 0, CODES["ghost"], CODES["mushroom"])
        factor = changes.after[kept[edge]] / changes.before[kept[edge]]
        return Description(pattern, [factor, np.exp(typical[edge])], nodes, kept[edge])

    return Signal(score, describe)


def _volume_shift(
    changes: Changes, volatility: Volatility, side: str, ends: Array
) -> Iterator[Signal]:
    """The log-ratio of a node's total, against nodes of its size and its own past."""
    before, after = changes.total(ends, changes.before), changes.total(ends, changes.after)
    active = np.flatnonzero((before > 0) & (after > 0))
    if not len(active):
        return
    before, after = before[active], after[active]
    shift, typical, scale = _shifts(before, after, group=30)
    squares = (shift / np.maximum(scale, LEAST_VOLUME_SCALE / 4)) ** 2
    scale *= np.sqrt(volatility.recall_and_learn(side, changes.nodes[active], squares))

    scale = np.maximum(scale, LEAST_VOLUME_SCALE)

    # One edge may be behind a shift, and other tests see that. So it counts in full only as far
    # as the node's lasting edges moved together.
    score = np.zeros(changes.node_count)
    score[active] = ONE_EDGE_SHARE * student_surprise(shift / np.maximum(scale, LEAST_EDGE_SCALE))
    common = _common_shift(changes, ends)[active] - typical
    several = np.flatnonzero(~np.isnan(common))
    if len(several):
        agreed = np.clip(common, np.minimum(shift, 0), np.maximum(shift, 0))
        joint = student_surprise((agreed / scale)[several], (common / scale)[several])
        score[active[several]] = np.maximum(score[active[several]], joint)

    def describe(nodes: Array) -> Description:
        at = np.searchsorted(active, nodes)
        factor = after[at] / before[at]
        pattern = np.select(
            [factor <= 1 / SURGE_FACTOR, factor < 1, factor < SURGE_FACTOR],
            [CODES[f"{side}_{word}"] for word in ("collapse", "fall", "rise")],
            CODES[f"{side}_surge"],
        )
        facts = [before[at], after[at], factor, np.exp(typical[at])]
        edges = np.flatnonzero(changes.before != changes.after)
        return Description(pattern, facts, ends[edges], edges)

    yield Signal(score, describe)


def _common_shift(changes: Changes, ends: Array) -> Floats:
    """The log-ratio of each node's kept edges, less the one that moved most; NaN without any."""
    kept = changes.kept
    ends, before, after = ends[kept], changes.before[kept], changes.after[kept]
    most = strongest(changes.node_count, ends, np.abs(after - before))[1]
    rest = np.ones(len(kept), bool)
    rest[most[most >= 0]] = False
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(changes.total(ends, after * rest)) - np.log(
            changes.total(ends, before * rest)
        )


def _outsized_new_edges(changes: Changes, values: Floats, pattern: str) -> Signal:
    """A new edge's amount, or its number of transfers, against those of all edges."""
    new, usual = changes.new, values[changes.after > 0]
    surprise = size_surprise(values[new], usual) - SIZE_DISCOUNT
    notable = np.flatnonzero(surprise > 0)
    edges, surprise = np.tile(new[notable], 2), np.tile(surprise[notable], 2)
    ends = np.append(changes.source[new[notable]], changes.target[new[notable]])
    tests = changes.at_both_ends(new)[ends]
    score, best = strongest(changes.node_count, ends, surprise - np.log(tests))

    def describe(nodes: Array) -> Description:
        edge = edges[best[nodes]]
        facts = [values[edge], quantile(usual, 0.5)]
        return Description(np.full(len(nodes), CODES[pattern]), facts, nodes, edge)

    return Signal(score, describe)
