"""Uploaded features that give the label away."""

import numpy as np

from app.core.graph import Graph
from app.core.model.table import share_below
from app.core.types import Floats, Plain

SUSPECT_ROC_AUC = 0.99
FEWEST, MOST = 10, 2000  # nodes of each class


def likely_leaks(graph: Graph) -> list[Plain]:
    random = np.random.default_rng(0)
    licit, illicit = (
        graph.features[random.permutation(np.flatnonzero(graph.labels == label))[:MOST]].T
        for label in (0, 1)
    )
    if min(licit.shape[1], illicit.shape[1]) < FEWEST:
        return []
    leaks = []
    for name, good, bad in zip(graph.feature_names, licit, illicit, strict=True):
        if name in graph.categories:
            good, bad = _illicit_shares(good, bad)
        separation = max(_separation(good, bad, blank) for blank in (-np.inf, np.inf))
        if separation >= SUSPECT_ROC_AUC:
            leaks.append({"feature": name, "roc_auc": separation})
    return leaks


def _separation(licit: Floats, illicit: Floats, blank: float) -> float:
    """ROC AUC in the better direction, with `blank` for each missing value."""
    licit, illicit = (np.sort(np.nan_to_num(values, nan=blank)) for values in (licit, illicit))
    above = float(share_below(licit, illicit).mean())
    return max(above, 1 - above)


def _illicit_shares(licit: Floats, illicit: Floats) -> list[Floats]:
    """Score half of the nodes by how much commoner their category is among the other's illicit."""
    codes = [np.nan_to_num(values, nan=-1).astype(np.int64) + 1 for values in (licit, illicit)]
    size = max(part.max() for part in codes) + 1
    shares = [np.bincount(part[::2], minlength=size) / len(part[::2]) for part in codes]
    return [(shares[1] - shares[0])[part[1::2]] for part in codes]
