"""Uploaded features that give the label away."""

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.scale import share_below
from oddnodes.core.model.summaries import Leak
from oddnodes.core.types import Floats

SUSPECT_ROC_AUC = 0.99
# One cut that finds this share of the illicit nodes and next to no licit one is suspect too.
SUSPECT_RECALL = 1 / 3
STRAY_LICIT = 0.001
FEWEST, MOST = 20, 3000  # nodes of each class


def likely_leaks(graph: Graph) -> list[Leak]:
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
        views = [
            _separation(sign * good, sign * bad, blank)
            for sign in (1, -1)
            for blank in (
                (-np.inf, np.inf) if np.isnan(good).any() or np.isnan(bad).any() else (0,)
            )
        ]
        roc_auc, recall = np.max(views, axis=0).tolist()
        if roc_auc >= SUSPECT_ROC_AUC or (recall >= SUSPECT_RECALL and _has_clear_edge(good)):
            leaks.append(Leak(name, roc_auc, recall))
    return leaks


def _has_clear_edge(licit: Floats) -> bool:
    """The highest of a few varied values says little about where the licit nodes end."""
    return len(licit) * STRAY_LICIT >= 1 or len(np.unique(licit)) == 1


def _separation(licit: Floats, illicit: Floats, blank: float) -> tuple[float, float]:
    """ROC AUC, and the share of the illicit nodes that lie above the licit ones."""
    licit, illicit = (np.sort(np.where(np.isnan(part), blank, part)) for part in (licit, illicit))
    highest = licit[-1 - int(STRAY_LICIT * len(licit))]
    return float(share_below(licit, illicit).mean()), float(np.mean(illicit > highest))


def _illicit_shares(licit: Floats, illicit: Floats) -> list[Floats]:
    """Score half of the nodes by how much commoner their category is among the other's illicit."""
    codes = [np.nan_to_num(values, nan=-1).astype(np.int64) + 1 for values in (licit, illicit)]
    size = max(part.max() for part in codes) + 1
    shares = [np.bincount(part[::2], minlength=size) / len(part[::2]) for part in codes]
    return [(shares[1] - shares[0])[part[1::2]] for part in codes]
