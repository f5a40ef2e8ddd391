"""Classifiers with plain states. A raw score is log-odds: a baseline plus each column's share."""

import numpy as np

from oddnodes.core.learning.settings import Boosting
from oddnodes.core.learning.trees import Trees
from oddnodes.core.types import Array, Floats, Nodes, Plain

VARIANCE_SMOOTHING = 1e-9
CHUNK = 256  # rows that stay in cache between steps


class NaiveBayes:
    """Gaussian naive Bayes. A missing value counts for neither class."""

    def __init__(self, state: Plain) -> None:
        self._mean, self._variance = np.asarray(state["moments"])
        self.baseline = state["offset"]
        # The usual formula subtracts log-likelihoods, and so rounds to a probability of 1 beyond
        # these log-odds. The ties that follow shape the published figures, so they are kept.
        likelihood = np.nansum(np.log(2 * np.pi * self._variance[1]) + 1) / 2
        self.certain = -np.log(np.spacing(max(abs(likelihood), 1)) / 2)

    def raw(self, rows: Array) -> Floats:
        parts = (self.contributions(rows[at : at + CHUNK]) for at in range(0, len(rows), CHUNK))
        return self.baseline + np.concatenate([part.sum(axis=1) for part in parts])

    def contributions(self, rows: Array) -> Floats:
        licit, illicit = (
            (rows - mean) ** 2 * (0.5 / variance) + np.log(variance) / 2
            for mean, variance in zip(self._mean, self._variance, strict=True)
        )
        licit -= illicit
        licit[np.isnan(licit)] = 0
        return licit


Classifier = Trees | NaiveBayes


def train(
    kind: str, rows: Array, labels: Array, nodes: Nodes, settings: Boosting, seed: int, uses: Array
) -> list[Plain]:
    """One classifier for each row of `uses`, which flags the columns that it may look at."""
    if kind == "lightgbm":
        from oddnodes.core.learning.boosting import (
            boost,  # slow to import, and scoring does not need it
        )

        return boost(rows, labels, nodes, settings, seed, uses)
    classes = [_moments(rows[labels == label]) for label in (0, 1)]
    moments = np.array(classes).swapaxes(0, 1).copy()
    moments[1] += VARIANCE_SMOOTHING * (np.nan_to_num(_moments(rows)[1]).max() or 1)
    prior = float(np.log(np.sum(labels == 1) / np.sum(labels == 0)))
    return [
        {"kind": "naive_bayes", "offset": prior, "moments": np.where(used, moments, np.nan)}
        for used in uses
    ]


def _moments(rows: Array) -> tuple[Floats, Floats]:
    """Each column's mean and variance, or NaN where it has no value."""
    present = ~np.isnan(rows)
    count = np.where(present.any(axis=0), present.sum(axis=0), np.nan)
    mean = rows.sum(axis=0, dtype=np.float64, where=present) / count
    return mean, ((rows - mean) ** 2).sum(axis=0, where=present) / count


def load(state: Plain) -> Classifier:
    return Trees(state) if state["kind"] == "trees" else NaiveBayes(state)


def probability(raw: Floats, certain: float = np.inf) -> Floats:
    return np.where(raw > certain, 1, np.exp(-np.logaddexp(0, -raw)))
