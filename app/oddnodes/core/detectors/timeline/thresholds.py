"""What a model takes from its scores of the history: the alert thresholds and the floor."""

import numpy as np

from oddnodes.core.detectors.timeline.model import StructuringFloor
from oddnodes.core.partitions.ordering import nth_lowest
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats

# The floor begins at a count that hardly any unflagged transfer reaches, within these bounds.
RARE_SHARE, BEGINS_FROM, BEGINS_BY = 2e-4, 3.0, 6.0
# So many amounts later, it stands so far above this quantile of the history's log-odds.
FURTHER, ABOVE, QUANTILES = [0, 1.5, 8], [0, 0.5, 2], [0.99, 0.9998, 1]
LEAST = [-3, 2, 5]


def structuring_floor(
    log_odds: Floats, structuring: Array, flagged: Array, weights: Floats
) -> StructuringFloor:
    """From a sample of the history, in which each transfer stands for `weights` of them."""
    usual = weighted_quantile(np.where(flagged, 0, structuring), 1 - RARE_SHARE, weights)
    levels = weighted_quantile(log_odds, QUANTILES, weights) + ABOVE
    counts = np.clip(usual, BEGINS_FROM, BEGINS_BY) + np.array(FURTHER)
    return StructuringFloor(counts, np.maximum(levels, LEAST))


def weighted_quantile(values: Array, shares: float | list[float], weights: Floats) -> Floats:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def budget_threshold(scores: Floats, alert_rate: float, workspace: Workspace = HERE) -> float:
    """The lowest score among the top `alert_rate` of them.

    >>> budget_threshold(np.array([0.1, 0.9, 0.4, 0.7]), 0.5)
    0.7
    """
    if not len(scores):
        return 1.0
    alerts = max(1, round(alert_rate * len(scores)))
    return nth_lowest(scores, len(scores) - alerts, workspace)
