"""What a model takes from its scores of the history: the alert thresholds and the floor."""

import numpy as np

from oddnodes.core.detectors.timeline.model import StructuringFloor
from oddnodes.core.types import Array, Floats

# The floor begins at a count that hardly any unflagged transfer reaches, within these bounds.
RARE_SHARE, BEGINS_FROM, BEGINS_BY = 2e-4, 3.0, 6.0
# So many amounts later, it stands at this quantile of the history's scores, and at least this high.
FURTHER, QUANTILES, LEAST = [0, 1.5, 8], [0.99, 0.9998, 1], [-3, 2, 5]


def structuring_floor(log_odds: Floats, structuring: Array, flag: Array) -> StructuringFloor:
    usual = np.quantile(np.where(flag == 1, 0, structuring), 1 - RARE_SHARE)
    levels = np.maximum(np.quantile(log_odds, QUANTILES) + np.array([0, 0.5, 2]), LEAST)
    return StructuringFloor(np.clip(usual, BEGINS_FROM, BEGINS_BY) + np.array(FURTHER), levels)


def budget_threshold(scores: Floats, alert_rate: float) -> float:
    """The lowest score among the top `alert_rate` of them.

    >>> budget_threshold(np.array([0.1, 0.9, 0.4, 0.7]), 0.5)
    0.7
    """
    if not len(scores):
        return 1.0
    alerts = max(1, round(alert_rate * len(scores)))
    return float(np.partition(scores, -alerts)[-alerts])
