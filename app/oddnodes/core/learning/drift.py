"""Population stability: how far each column's distribution has moved since the fit."""

import numpy as np

from oddnodes.core.types import Array, Floats, Plain

BINS = 10
SMALLEST_SHARE = 1e-4  # keeps the index finite where a bin is empty


def profile(rows: Array) -> Plain:
    """Each column's deciles, the middle one being its median, and the share of rows in each bin."""
    ordered = np.sort(rows.astype(np.float64), axis=0)  # missing values go last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    deciles = np.take_along_axis(ordered, np.arange(1, BINS)[:, None] * last // BINS, axis=0)
    return {"deciles": deciles, "shares": _shares(deciles, rows)}


def medians(profile: Plain) -> Floats:
    return profile["deciles"][BINS // 2 - 1]


def stability(profile: Plain, rows: Array) -> Floats:
    """The population stability index. By convention 0.1 is a shift and 0.25 a large one."""
    before, after = profile["shares"], _shares(profile["deciles"], rows)
    return np.sum((after - before) * np.log(after / before), axis=0)


def _shares(deciles: Floats, rows: Array) -> Floats:
    """A value that fills several deciles has a bin to itself, as missing values have."""
    place = np.zeros(rows.shape, np.int8)
    for lower, edge in zip([np.nan, *deciles[:-1]], deciles, strict=True):
        place += np.where(edge == lower, rows >= edge, rows > edge)
    place[np.isnan(rows)] = BINS
    shares = [np.count_nonzero(place == number, axis=0) / len(rows) for number in range(BINS + 1)]
    return np.maximum(shares, SMALLEST_SHARE)
