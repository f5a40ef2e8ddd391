"""Surprise, which is -ln(tail probability), and the estimates of normal that it needs."""

import numpy as np
from scipy import special

from oddnodes.core.types import Array, Floats

SMALLEST_PROBABILITY = 1e-300
LARGEST_SAMPLE = 200_000
EVEN_GROUPS = 12
MAD_TO_SD = 1.4826
FREEDOMS = np.geomspace(2.5, 30, 10)
USUAL_FREEDOM, PRIOR_SCORES = 10, 300  # what is assumed, and how many scores outweigh it
SCORES_IN_TAIL = 30  # enough that a few anomalies do not pass for a heavy tail
MATERIAL_SHARE, MATERIALITY_POWER = 0.1, 0.15


def poisson_surprise(count: Array, expected: Floats) -> Floats:
    surprise, high = np.zeros(len(count)), np.flatnonzero(count > expected)
    count, expected = count[high], np.maximum(expected[high], SMALLEST_PROBABILITY)
    bound = special.kl_div(count, expected)
    surprise[high] = _from_tail(special.gammainc(count, expected), bound)
    return surprise


def binomial_surprise(count: Array, trials: Array, expected: Floats) -> Floats:
    surprise, high = np.zeros(len(count)), np.flatnonzero(count > expected)
    count, trials, expected = count[high], trials[high], expected[high]
    bound = special.rel_entr(count, expected) + special.rel_entr(trials - count, trials - expected)
    tail = special.betainc(count, trials - count + 1, expected / trials)
    surprise[high] = _from_tail(tail, bound)
    return surprise


def student_surprise(z: Floats, usual: Floats | None = None) -> Floats:
    """Two-sided, with the degrees of freedom that the tails of `usual`, or else `z`, show.

    By Wallace's normal approximation, which cannot underflow.
    """
    size = np.abs(sample(z if usual is None else usual))
    tail = min(max(SCORES_IN_TAIL / len(size), 0.01), 0.2)
    ratio = quantile(size, 1 - tail) / max(quantile(size, 0.5), 1 / MAD_TO_SD)
    ratios = special.stdtrit(FREEDOMS, 1 - tail / 2) / special.stdtrit(FREEDOMS, 0.75)
    fitted = np.interp(-ratio, -ratios, FREEDOMS)
    freedom = (len(size) + PRIOR_SCORES) / (len(size) / fitted + PRIOR_SCORES / USUAL_FREEDOM)
    normal = np.sqrt(freedom * np.log1p(z**2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return np.maximum(-special.log_ndtr(-normal) - np.log(2), 0)


def size_surprise(values: Floats, usual: Floats) -> Floats:
    """How rare it is to be this large, by a power law fitted to the top tenth of `usual`.

    Unlike a rank, it keeps growing past the largest usual value. The rest get 0.
    """
    top = np.log(np.sort(sample(usual))[::-1][: max(len(sample(usual)) // 10, 2)])
    excess = np.log(values) - top[-1]
    return np.where(excess > 0, np.log(10) + excess / max(top.mean() - top[-1], 0.25), 0)


def materiality(moved: Floats, business: Floats) -> Floats:
    """Tempers a change that is a sliver of a node's business: a thousandth counts half."""
    share = moved / np.maximum(business, SMALLEST_PROBABILITY)
    return np.minimum(share / MATERIAL_SHARE, 1) ** MATERIALITY_POWER


def fisher(first: Floats, second: Floats) -> Floats:
    """The joint surprise of two independent tests."""
    return first + second - np.log1p(first + second)


def sample(values: Array) -> Array:
    return values[:: len(values) // LARGEST_SAMPLE + 1]


def quantile(values: Floats, level: float) -> float:
    """Of a sample, and without the overhead of `np.quantile`, which would dominate small trials."""
    rising = np.sort(sample(values))
    place = level * (len(rising) - 1)
    return (rising[int(place)] + rising[int(place + 0.5)]) / 2


class SizeGroups:
    """What is normal for an item of a given size, read off a line through groups of like size.

    The groups are even, but for ever smaller ones at the top, where heavy tails spread wide.
    """

    def __init__(self, size: Floats, smallest: int) -> None:
        self._size = size
        self._order = np.argsort(sample(size))
        rising = sample(size)[self._order]
        count = len(rising)
        even = min(max(count // smallest, 1), EVEN_GROUPS)
        above = [count * group // even for group in range(even - 1, 0, -1)]
        while above and above[-1] >= 2 * smallest:
            above.append(above[-1] // 2)
        # Equal sizes stay together, so that the order of the items does not matter.
        self._bounds = [0]
        for bound in np.searchsorted(rising, rising[count - np.array(above, int)]).tolist():
            if bound - self._bounds[-1] >= smallest // 2:
                self._bounds.append(bound)
        self._bounds.append(count)
        self._centres = self._means(rising)

    def mean(self, values: Array) -> Floats:
        return np.interp(self._size, self._centres, self._means(sample(values)[self._order]))

    def quantile(self, values: Floats, level: float) -> Floats:
        grouped = np.split(sample(values)[self._order], self._bounds[1:-1])
        found = [quantile(group, level) for group in grouped]
        return np.interp(self._size, self._centres, found)

    def _means(self, ordered: Array) -> Floats:
        return np.add.reduceat(ordered, self._bounds[:-1], dtype=float) / np.diff(self._bounds)


def _from_tail(tail: Floats, bound: Floats) -> Floats:
    """Where the tail underflows, Chernoff's bound takes over."""
    return np.maximum(-np.log(np.maximum(tail, SMALLEST_PROBABILITY)), bound)
