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

        # A gap filled with its class's mean adds nothing to the mean or to the squared deviations.
        gaps = np.ma.masked_invalid(rows.astype(np.float64))
        classes = [gaps[labels == label] for label in (0, 1)]
        means = np.array([members.mean(axis=0).filled(0) for members in classes])
        fitted = GaussianNB().fit(np.where(gaps.mask, means[labels], gaps.data), labels)
        present = np.array([members.count(axis=0) / len(members) for members in classes])
        variance = (fitted.var_ - fitted.epsilon_) / np.where(present > 0, present, np.nan)
        variance += fitted.epsilon_ or fitted.var_smoothing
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
        likelihood = np.nansum(np.log(2 * np.pi * self.moments[1, 1]) + 1) / 2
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
