"""Fusion without labels: how rare a node's values are, on the side where laundering lies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.peers import PREFIX
from oddnodes.core.types import Array, Floats

# A minus sign marks a column whose low values are the odd ones. {} stands for each side.
FAMILIES = {
    "ring": ["clustering", "density_residual", "strongest_tie"],
    "fan": ["degree", "fan_{}", "slow_fan_{}"],
    "repeats": ["{}_most_with_one", "{}_quick_repeats"],
    "size": ["{}_largest", "-{}_smallest"],
    "mixture": ["{}_spread", "-{}_range"],
    "relay": ["matched_share"],
    "pass-through": ["passed_through"],
    "motif": ["matched_round_trips", "-quickest_cycle", "ordered_scatter", "ordered_gather"],
}
QUANTILES = 96


@dataclass(frozen=True, eq=False)
class Rarity:
    """A value's surprise is -ln of the share of the fitted nodes that are at least as extreme.

    Columns of one family say the same thing, so only the most surprising of each counts, and the
    families add up. The uploaded columns are one family, in which both tails are odd.

    Examples
    --------
    >>> rarity = Rarity.fit({"degree": np.array([1.0, 1, 1, 9])}, {})
    >>> rarity.contributions(np.array([[1], [9]], np.float32), {"degree": 0}).round(2).tolist()
    [[0.0], [1.39]]

    References
    ----------
    Li et al. (2022). ECOD: unsupervised outlier detection using empirical cumulative distribution
    functions. IEEE TKDE.
    """

    # One entry for each tail of a column, family by family.
    names: list[str]
    signs: list[int]
    families: list[int]
    quantiles: Floats  # tails x (values, surprises) x QUANTILES

    @classmethod
    def fit(cls, own: dict[str, Array], uploaded: dict[str, Array]) -> Self:
        """A column is set against the node's segment wherever there is such a column."""
        tails = {
            (
                PREFIX + name if PREFIX + name in own else name,
                -1 if pattern[0] == "-" else 1,
            ): family
            for family, patterns in enumerate(FAMILIES.values())
            for pattern in patterns
            for side in ("in", "out", "all")
            if (name := pattern.lstrip("-").format(side)) in own
        }
        tails |= {(name, sign): len(FAMILIES) for name in uploaded for sign in (1, -1)}
        values = own | uploaded
        quantiles = np.array([_quantiles(sign * values[name]) for name, sign in tails])
        names, signs = map(list, zip(*tails, strict=True))
        return cls(names, signs, list(tails.values()), quantiles)

    def contributions(self, rows: Array, place: dict[str, int]) -> Floats:
        """Each column's part of each row's score, given the place of each name in the rows."""
        tails = np.array([[place[name] for name in self.names], self.signs, self.families])
        shares = np.zeros(rows.shape)
        _add_surprises(rows, *tails, np.asarray(self.quantiles), shares)
        return shares


def _quantiles(values: Array) -> Floats:
    """Rising values, closer together towards the top, and the surprise of each."""
    rising = np.sort(values[~np.isnan(values)]).astype(np.float32)
    if not len(rising):
        return np.zeros((2, QUANTILES))
    chosen = rising[-np.geomspace(len(rising), 1, QUANTILES).round().astype(np.int64)]
    return np.array([chosen, np.log(len(rising) / (len(rising) - rising.searchsorted(chosen)))])


@kernel
def _add_surprises(
    rows: Array, columns: Array, signs: Array, families: Array, quantiles: Floats, shares: Floats
) -> None:
    for row in range(len(rows)):
        most, holder = 0.0, 0
        for tail, column in enumerate(columns):
            surprise = _surprise(signs[tail] * rows[row, column], quantiles[tail])
            if surprise > most:
                most, holder = surprise, column
            if tail + 1 == len(columns) or families[tail + 1] != families[tail]:
                shares[row, holder] += most
                most = 0.0


@kernel
def _surprise(value: float, quantiles: Floats) -> float:
    above, high = 0, QUANTILES
    while above < high:
        middle = (above + high) // 2
        above, high = (middle + 1, high) if quantiles[0, middle] <= value else (above, middle)
    if not above:
        return 0.0
    low, surprise = quantiles[0, above - 1], quantiles[1, above - 1]
    if above == QUANTILES:  # past the record, in steps of the range that the fit saw
        reach = low - quantiles[0, 0]
        return surprise + np.log1p((value - low) / (reach if reach else max(abs(low), 1.0)))
    return surprise + (quantiles[1, above] - surprise) * (value - low) / (quantiles[0, above] - low)
