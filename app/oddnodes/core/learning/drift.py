"""Population stability: how far each column's distribution has moved since the fit."""

from dataclasses import dataclass

import numpy as np

from oddnodes.core.types import Array, Floats

BINS = 10
SMALLEST_SHARE = 1e-4  # keeps the index finite where a bin is empty
# A value this near a decile counts as equal to it: shares of the column's spread and of its size.
NEAR_IN_SPREAD, NEAR_IN_SIZE, NEAR_ZERO = 0.02, 1e-4, 1e-12


@dataclass(frozen=True, eq=False)
class Profile:
    """Each column's deciles, and the share of the rows in each bin between them.

    The population stability index is the sum, over the bins, of (q - p) ln(q / p), where p is the
    share here and q the share of later rows. By convention 0.1 is a shift and 0.25 a large one.

    >>> before = Profile.of(np.repeat([[1.0], [2.0]], 50, axis=0))
    >>> before.stability(np.repeat([[1.0], [2.0]], [25, 75], axis=0)).round(3).tolist()
    [0.275]
    >>> before.stability(np.repeat([[1.000001], [2.0]], 50, axis=0)).tolist()
    [0.0]
    """

    deciles: Floats  # 9 x columns
    shares: Floats  # 11 x columns; the last bin holds the missing values

    @classmethod
    def of(cls, rows: Array) -> "Profile":
        deciles = _deciles(rows)
        return cls(deciles, _shares(deciles, rows))

    @property
    def medians(self) -> Floats:
        return self.deciles[BINS // 2 - 1]

    def stability(self, rows: Array) -> Floats:
        after = _shares(self.deciles, rows)
        return np.sum((after - self.shares) * np.log(after / self.shares), axis=0)


def medians(rows: Array) -> Floats:
    """Each column's lower median, or NaN where it has no value."""
    return _deciles(rows)[BINS // 2 - 1]


def _deciles(rows: Array) -> Floats:
    ordered = np.sort(rows.astype(np.float64), axis=0)  # missing values go last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    return np.take_along_axis(ordered, np.arange(1, BINS)[:, None] * last // BINS, axis=0)


def _shares(deciles: Floats, rows: Array) -> Floats:
    """A value that fills several deciles has a bin to itself, as missing values have.

    Many nodes can share a value that any new transfer nudges, such as the PageRank of those whom
    nobody pays. Exact edges would call that a move of all of them to another bin.
    """
    finite = np.where(np.isinf(deciles), 0, deciles)
    size, spread = np.abs(finite), np.abs(finite[-1] - finite[0])
    slack = NEAR_IN_SPREAD * np.minimum(size, spread) + NEAR_IN_SIZE * size + NEAR_ZERO
    place = np.zeros(rows.shape, np.int8)
    for lower, edge, near in zip([np.nan, *deciles[:-1]], deciles, slack, strict=True):
        place += rows > np.where(edge - near <= lower, edge - near, edge + near)
    place[np.isnan(rows)] = BINS
    shares = [np.count_nonzero(place == number, axis=0) / len(rows) for number in range(BINS + 1)]
    return np.maximum(shares, SMALLEST_SHARE)
