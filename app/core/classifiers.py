"""Classifiers with plain states. A raw score is log-odds: a baseline plus each column's share."""

import numpy as np

from app.core.detectors.contract import Boosting
from app.core.trees import Trees
from app.core.types import Array, Floats, Nodes, Plain

VARIANCE_SMOOTHING = 1e-9


class NaiveBayes:
    """Gaussian naive Bayes. A missing value counts for neither class."""

    def __init__(self, state: Plain) -> None:
        self._mean, self._variance = np.asarray(state["moments"])
        self.baseline = state["offset"]

    def raw(self, rows: Array) -> Floats:
        return self.baseline + self.contributions(rows).sum(axis=1)

    def contributions(self, rows: Array) -> Floats:
        licit, illicit = (
            (rows - mean) ** 2 / variance + np.log(variance)
            for mean, variance in zip(self._mean, self._variance, strict=True)
        )
        return np.nan_to_num((licit - illicit) / 2, copy=False)


Classifier = Trees | NaiveBayes


def train(
    kind: str, rows: Array, labels: Array, nodes: Nodes, settings: Boosting, seed: int
) -> Plain:
    if kind == "lightgbm":
        from app.core.boosting import boost  # slow to import, and scoring does not need it

        return boost(rows, labels, nodes, settings, seed)
    masked = np.ma.masked_invalid(rows.astype(np.float64), copy=False).shrink_mask()
    classes = masked[labels == 0], masked[labels == 1]
    floor = VARIANCE_SMOOTHING * (masked.var(axis=0).filled(0).max() or 1)
    moments = [
        [members.mean(axis=0).filled(np.nan) for members in classes],
        [members.var(axis=0).filled(np.nan) + floor for members in classes],
    ]
    prior = float(np.log(len(classes[1]) / len(classes[0])))
    return {"kind": "naive_bayes", "offset": prior, "moments": np.array(moments)}


def load(state: Plain) -> Classifier:
    return Trees(state) if state["kind"] == "trees" else NaiveBayes(state)


def probability(raw: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -raw))
