"""Turning a score into log-odds, from labels that may be too few to say much."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from oddnodes.core.types import Array, Floats

# Before any label: the odds grow e-fold with each standard deviation, give or take a half.
PRIOR_MEAN, PRIOR_SPREAD = np.array([1.0, -3.0]), np.array([0.5, 5.0])
LEAST_SLOPE = 0.01  # keeps the score's order where nothing else tells two rows apart


def fit_logistic(standardised: Floats, labels: Array) -> tuple[float, float]:
    """The likeliest slope and intercept under the prior, which scikit-learn cannot centre.

    >>> scores = np.linspace(-2, 2, 200)
    >>> round(fit_logistic(scores[:0], scores[:0] > 0)[0], 2)
    1.0
    >>> fit_logistic(scores, scores > 0)[0] > 2, fit_logistic(scores, scores < 0)[0]
    (True, 0.01)
    """
    design = np.column_stack([standardised, np.ones(len(labels))])

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds, strain = design @ line, (line - PRIOR_MEAN) / PRIOR_SPREAD
        misfit = np.sum(np.logaddexp(0, log_odds) - labels * log_odds) + strain @ strain / 2
        return misfit, (expit(log_odds) - labels) @ design + strain / PRIOR_SPREAD

    best = minimize(loss, PRIOR_MEAN, jac=True, bounds=[(LEAST_SLOPE, None), (None, None)])
    return float(best.x[0]), float(best.x[1])
