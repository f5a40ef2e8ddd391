"""Ranks, how well two of them agree, and the merging of their residuals."""

from collections.abc import Iterable
from math import sqrt

import numpy as np

from oddnodes.core.change.options import ComparisonOptions, Merge
from oddnodes.core.change.results import Agreement
from oddnodes.core.compiled import kernel
from oddnodes.core.types import Array, Floats, Nodes

ROUNDING = 1e-12  # of a value
ROUNDING_OF_LARGEST = 1e-15
FUSION_OFFSET = 10
WORDS = (
    (1 - 1e-14, "perfect"),
    (0.9, "very strong"),
    (0.7, "strong"),
    (0.4, "moderate"),
    (0.1, "weak"),
    (0, "negligible"),
)


def ranks_of(values: Floats) -> Nodes:
    """1 plus the number of larger values, where those that differ only by rounding are ties."""
    least = values.min()
    above = np.flatnonzero(values > least)  # often a minority, and the rest need no sorting
    order = above[np.argsort(values[above])[::-1]]
    falling = np.append(values[order], least)
    drops = falling[:-1] - falling[1:] > ROUNDING * falling[1:] + ROUNDING_OF_LARGEST * falling[0]
    ranked = np.ones(len(falling), np.int32)
    ranked[1:] += drops * np.arange(1, len(falling), dtype=np.int32)
    np.maximum.accumulate(ranked, out=ranked)
    ranks = np.full(len(values), ranked[-1])
    ranks[order] = ranked[:-1]
    return ranks


def gate(before: Nodes, after: Nodes, options: ComparisonOptions) -> Agreement:
    """Kendall's tau-b and Spearman's rho, and whether the measure may join the merges."""
    kendall, spearman = _correlations(before, after)
    reason = None
    if np.array_equal(before, after):
        reason = "no change: no rank moved"
    elif kendall is None or spearman is None:
        reason = "all nodes tie in one snapshot"
    elif kendall <= options.min_kendall:
        reason = f"unstable: Kendall's tau {kendall:.3f} is not above {options.min_kendall:g}"
    elif spearman <= options.min_spearman:
        reason = f"unstable: Spearman's rho {spearman:.3f} is not above {options.min_spearman:g}"
    return verdict(kendall, spearman, reason)


def verdict(kendall: float | None, spearman: float | None, reason: str | None) -> Agreement:
    return Agreement(kendall, spearman, _word(kendall), _word(spearman), reason is None, reason)


def merge(residual_sizes: Iterable[Nodes], node_count: int, top_k: int) -> dict[Merge, Floats]:
    """Scores from each node's places in the measures' lists; 0 for one whose rank never moved.

    Tied nodes share the mean of their places, so that no result depends on the ids. The sums of
    places are counted up from the worst place, so that higher is more suspicious.
    """
    fusion, summation, strict = np.zeros((3, node_count))
    for size in residual_sizes:
        tied = np.bincount(size, minlength=1)
        place = node_count - np.cumsum(tied) + (tied + 1) / 2
        place[0] = np.inf
        place = place[size]
        fusion += 1 / (FUSION_OFFSET + place)
        summation += np.maximum(node_count + 1 - place, 0)
        strict += np.maximum(top_k + 1 - place, 0)
    # Rounded, so that the same places in other measures give the very same score.
    return {"rank_fusion": fusion.round(14), "summation": summation, "strict_summation": strict}


def _word(correlation: float | None) -> str | None:
    if correlation is None:
        return None
    return next((word for bound, word in WORDS if correlation > bound), "negative")


def _correlations(before: Nodes, after: Nodes) -> tuple[float | None, float | None]:
    count = len(before)
    ties = [np.bincount(ranks, minlength=count + 2) for ranks in (before, after)]
    untied = [(count**2 - int(tied @ tied)) // 2 for tied in ties]
    if not all(untied):
        return None, None
    pairs = np.sort(before.astype(np.int64) << 32 | after)
    kendall = _concordance(pairs, np.zeros(count + 2, np.int32)) / sqrt(untied[0] * untied[1])
    first, second = (
        ranks + (tied[ranks] - count - 2) / 2
        for ranks, tied in zip((before, after), ties, strict=True)
    )
    spearman = first @ second / sqrt((first @ first) * (second @ second))
    return min(max(kendall, -1.0), 1.0), min(max(float(spearman), -1.0), 1.0)


@kernel
def _concordance(pairs: Array, tree: Nodes) -> int:
    """Concordant less discordant pairs, by a Fenwick tree of the later ranks seen so far."""
    balance = entered = first = 0
    while first < len(pairs):
        stop = first + 1
        while stop < len(pairs) and pairs[stop] == pairs[first]:
            stop += 1
        rank = pairs[first] & 0xFFFFFFFF
        for bound in (rank - 1, rank):  # below + (below or tied) - all = below - above
            while bound:
                balance += tree[bound] * (stop - first)
                bound &= bound - 1
        balance -= entered * (stop - first)
        if stop == len(pairs) or pairs[stop] >> 32 != pairs[first] >> 32:
            run = 0
            for entry in range(entered, stop):
                run += 1
                if entry + 1 == stop or pairs[entry + 1] != pairs[entry]:
                    slot = pairs[entry] & 0xFFFFFFFF
                    while slot < len(tree):
                        tree[slot] += run
                        slot += slot & -slot
                    run = 0
            entered = stop
        first = stop
    return balance
