"""What gives a score its percentile and its alert."""

from dataclasses import dataclass

import numpy as np

from oddnodes.core.types import Array, Floats


@dataclass(frozen=True, eq=False)
class Scale:
    quantiles: Floats  # the fitted graph's scores, rising
    threshold: float
    alert_rate: float  # at the fit, among the accounts that the budget is for

    @classmethod
    def fit(cls, scores: Floats, eligible: Array, budget: int) -> "Scale":
        """The threshold that `budget` of the `eligible` scores reach.

        Tied scores are flagged together or not at all. A tie that would overrun the budget is left
        out, unless it holds the highest score and at most half of the scores.

        >>> Scale.fit(np.arange(5.0), np.array([1, 1, 1, 1, 0], bool), budget=2).threshold
        2.0
        """
        rising = np.sort(scores[eligible] if eligible.any() else scores)
        first = max(len(rising) - budget, 0)
        threshold = rising[first]
        if first and rising[first - 1] == threshold:
            if rising[-1] > threshold:
                threshold = rising[np.searchsorted(rising, threshold, "right")]
            elif rising[(len(rising) - 1) // 2] == threshold:
                threshold = np.nextafter(threshold, np.inf)
        return cls(np.sort(scores), float(threshold), float(np.mean(rising >= threshold)))

    def percentiles(self, scores: Floats) -> Floats:
        order = scores.argsort()  # searching in order stays in cache
        found = np.empty(len(scores))
        found[order] = 100 * share_below(self.quantiles, scores[order])
        return found


def share_below(rising: Floats, scores: Floats) -> Floats:
    """The share of `rising` under each score, with ties counted as half."""
    places = rising.searchsorted(scores, "left") + rising.searchsorted(scores, "right")
    return places / (2 * len(rising))
