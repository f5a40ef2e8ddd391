"""The power laws that egonets follow (Akoglu, McGlohon and Faloutsos, 2010)."""

from collections.abc import Iterable

import numpy as np

from oddnodes.core.algorithms.egonets import egonet_edges, egonet_weight, neighbour_counts
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Floats, Plain

AXES = {
    "density": (neighbour_counts, egonet_edges),
    "weight": (egonet_edges, egonet_weight),
}
BINS = 20
LARGEST_LOG = 300.0


def law_points(graph: Graph, law: str) -> tuple[Floats, Floats]:
    across, up = AXES[law]
    return across(graph), up(graph)


def fit_laws(graph: Graph, laws: Iterable[str] = AXES) -> dict[str, Plain]:
    return {law: fit_line(*law_points(graph, law)) for law in laws}


def fit_line(x: Floats, y: Floats, method: str = "least_squares") -> Plain:
    """y = coefficient * x ** exponent, over the points with no zero."""
    usable = (x > 0) & (y > 0)
    if not usable.any():
        return {"coefficient": 1.0, "exponent": 1.0}
    log_x, log_y = np.log(x[usable]), np.log(y[usable])
    exponent = 1.0  # where the points leave the slope open
    if np.ptp(log_x) > 1e-3:
        if method == "binned_median":
            log_x, log_y = _bin_medians(log_x, log_y)
        centred = log_x - log_x.mean()
        exponent = float(np.sum(centred * (log_y - log_y.mean())) / np.sum(centred**2))
    intercept = np.clip(log_y.mean() - exponent * log_x.mean(), -LARGEST_LOG, LARGEST_LOG)
    return {"coefficient": float(np.exp(intercept)), "exponent": exponent}


def expected(line: Plain, x: Floats) -> Floats:
    log = np.log(line["coefficient"]) + line["exponent"] * np.log(np.where(x > 0, x, 1))
    return np.exp(np.clip(log, -LARGEST_LOG, LARGEST_LOG))


def residuals(line: Plain, x: Floats, y: Floats) -> Floats:
    """ln(observed / fitted): positive above the line, and 0 for a point with a zero."""
    return np.log(np.where((x > 0) & (y > 0), y / expected(line, x), 1))


def out_of_line(line: Plain, x: Floats, y: Floats, unit: float = 1.0) -> Floats:
    """OddBall's score, max(y, f) / min(y, f) * ln(|y - f| + 1), with y and f counted in `unit`s."""
    ratio = np.exp(np.minimum(np.abs(residuals(line, x, y)), LARGEST_LOG))
    return np.where((x > 0) & (y > 0), ratio * np.log1p(np.abs(y - expected(line, x)) / unit), 0)


def _bin_medians(log_x: Floats, log_y: Floats) -> tuple[Floats, Floats]:
    place = np.minimum((log_x - log_x.min()) / np.ptp(log_x) * BINS, BINS - 1).astype(np.int8)
    bins = [place == number for number in np.flatnonzero(np.bincount(place))]
    medians = np.array([(np.median(log_x[held]), np.median(log_y[held])) for held in bins])
    return medians[:, 0], medians[:, 1]
