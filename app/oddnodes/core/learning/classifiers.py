"""Classifiers as arrays. They predict log-odds: a baseline plus each column's contribution."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from oddnodes.core.learning.trees import Trees
from oddnodes.core.types import Array, Floats

CHUNK = 256  # rows that stay in cache between steps


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """Gaussian naive Bayes, fitted by scikit-learn. A missing value counts for neither class.

    >>> bayes = NaiveBayes.fit(np.array([[0.0], [2], [4], [6]]), np.array([0, 0, 1, 1]))
    >>> bayes.predict(np.array([[3.0], [4]])).round(3).tolist()
    [0.0, 4.0]
    """

    moments: Floats  # mean and variance x licit and illicit x columns
    offset: float  # the prior log-odds
    kind: Literal["naive_bayes"] = "naive_bayes"

    @classmethod
    def fit(cls, rows: Array, labels: Array) -> "NaiveBayes":
        from sklearn.naive_bayes import GaussianNB

        fitted = GaussianNB().fit(rows.astype(np.float64), labels)
        # Where every column is constant, scikit-learn's smoothing is 0 too.
        variance = np.where(fitted.var_ > 0, fitted.var_, fitted.var_smoothing)
        licit, illicit = fitted.class_count_
        return cls(np.array([fitted.theta_, variance]), float(np.log(illicit / licit)))

    @property
    def baseline(self) -> float:
        return self.offset

    @cached_property
    def certain(self) -> float:
        """The log-odds beyond which the usual formula rounds to a probability of 1.

        The ties that follow shape the published figures, so they are kept.
        """
        likelihood = np.sum(np.log(2 * np.pi * self.moments[1, 1]) + 1) / 2
        return -np.log(np.spacing(max(abs(likelihood), 1)) / 2)

    def predict(self, rows: Array) -> Floats:
        parts = (self.contributions(rows[at : at + CHUNK]) for at in range(0, len(rows), CHUNK))
        return self.offset + np.concatenate([part.sum(axis=1) for part in parts])

    def contributions(self, rows: Array) -> Floats:
        licit, illicit = (
            (rows - mean) ** 2 * (0.5 / variance) + np.log(variance) / 2
            for mean, variance in zip(*self.moments, strict=True)
        )
        licit -= illicit
        licit[np.isnan(licit)] = 0
        return licit


Classifier = Trees | NaiveBayes


def probability(log_odds: Floats, certain: float = np.inf) -> Floats:
    return np.where(log_odds > certain, 1, np.exp(-np.logaddexp(0, -log_odds)))
