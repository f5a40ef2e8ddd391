"""The power laws that egonets follow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddnodes.core.algorithms.egonets import egonet_edges, egonet_weight, neighbour_counts
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats

# Each law's measures, across and up.
AXES = {
    "density": ("size", "edges"),
    "weight": ("edges", "weight"),
    "eigenvalue": ("induced_weight", "eigenvalue"),
}
MEASURES = {"size": neighbour_counts, "edges": egonet_edges, "weight": egonet_weight}
BINS = 20
LARGEST_LOG = 300.0
ROUNDING = 1e-9


@dataclass(frozen=True)
class PowerLaw:
    """y = coefficient * x ** exponent.

    Examples
    --------
    >>> law = PowerLaw.fit(np.array([1.0, 2, 4]), np.array([3.0, 12, 48]))
    >>> law.residuals(np.array([3.0, 3]), np.array([27.0, 54])).round(3).tolist()
    [0.0, 0.693]

    References
    ----------
    Akoglu, McGlohon and Faloutsos (2010). OddBall: spotting anomalies in weighted graphs. PAKDD.
    """

    coefficient: float
    exponent: float
    tolerance: float  # a point with a smaller residual lies on the line

    @classmethod
    def fit(
        cls, x: Floats, y: Floats, method: str = "least_squares", tolerance: float = ROUNDING
    ) -> Self:
        """A line through the logarithms of the points with no zero, or of their bins' medians."""
        usable = (x > 0) & (y > 0)
        if not usable.any():
            return cls(1.0, 1.0, tolerance)
        log_x, log_y = np.log(x[usable]), np.log(y[usable])
        exponent = 1.0  # where the points leave the slope open
        if np.ptp(log_x) > 1e-3:
            if method == "binned_median":
                log_x, log_y = _bin_medians(log_x, log_y)
            centred = log_x - log_x.mean()
            exponent = float(np.sum(centred * (log_y - log_y.mean())) / np.sum(centred**2))
        intercept = np.clip(log_y.mean() - exponent * log_x.mean(), -LARGEST_LOG, LARGEST_LOG)
        return cls(float(np.exp(intercept)), exponent, tolerance)

    def predict(self, x: Floats) -> Floats:
        log = np.log(self.coefficient) + self.exponent * np.log(np.where(x > 0, x, 1))
        return np.exp(np.clip(log, -LARGEST_LOG, LARGEST_LOG))

    def residuals(self, x: Floats, y: Floats) -> Floats:
        """ln(observed / fitted): positive above the line, and 0 for a point with a zero."""
        found = np.log(np.where((x > 0) & (y > 0), y / self.predict(x), 1))
        return np.where(np.abs(found) < self.tolerance, 0, found)

    def out_of_line(self, x: Floats, y: Floats, unit: float) -> Floats:
        """max(y, f) / min(y, f) * ln(|y - f| + 1), with y and the fitted f counted in `unit`s."""
        apart = np.minimum(np.abs(self.residuals(x, y)), LARGEST_LOG)
        return np.where(apart > 0, np.exp(apart) * np.log1p(np.abs(y - self.predict(x)) / unit), 0)


def law_points(graph: Graph, law: str) -> tuple[Floats, Floats]:
    """Each node's point for the density or the weight law."""
    across, up = AXES[law]
    return MEASURES[across](graph), MEASURES[up](graph)


def _bin_medians(log_x: Floats, log_y: Floats) -> tuple[Floats, Floats]:
    place = np.minimum((log_x - log_x.min()) / np.ptp(log_x) * BINS, BINS - 1).astype(np.int8)
    bins = [place == number for number in np.flatnonzero(np.bincount(place))]
    medians = np.array([(np.median(log_x[held]), np.median(log_y[held])) for held in bins])
    return medians[:, 0], medians[:, 1]
