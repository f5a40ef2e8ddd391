"""How well scores rank labels. Labels are 0 or 1, and an undefined figure is None.

scikit-learn is slow to import, so each function imports it when it is called.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array

CURVE_POINTS = 200


@dataclass(frozen=True)
class Curve:
    precision: list[float]
    recall: list[float]


@dataclass(frozen=True, kw_only=True)
class RankingMetrics:
    nodes: int
    positives: int
    base_rate: float | None
    average_precision: float | None = None
    pr_auc: float | None = None
    roc_auc: float | None = None
    curve: Curve | None = field(default=None, repr=False)  # its points would bury the figures
    undefined: dict[str, str] = field(default_factory=dict)  # why each figure is None


@dataclass(frozen=True, kw_only=True)
class Metrics(RankingMetrics):
    """Of a ranking, and of the alerts at its top."""

    alerts: int
    precision: float | None
    recall: float | None
    f1: float | None


def average_precision(labels: Array, scores: Array) -> float | None:
    """The precision at each positive, averaged. Tied scores count together.

    >>> average_precision(np.array([1, 0, 0, 1]), np.array([4, 3, 2, 1]))
    0.75
    """
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(labels, scores)) if np.any(labels) else None


def ranking_metrics(
    labels: Array, scores: Array, *, curve: bool = True, counts: Array | None = None
) -> RankingMetrics:
    """With `counts`, each row stands for so many."""
    from sklearn.metrics import auc, precision_recall_curve, roc_auc_score

    nodes, positives = _count(np.ones(len(labels), bool), counts), _count(labels != 0, counts)
    base_rate = positives / nodes if nodes else None
    if positives in (0, nodes):
        reason = f"no test node is labelled {'licit' if positives else 'illicit'}"
        undefined = dict.fromkeys(["average_precision", "pr_auc", "roc_auc", "curve"], reason)
        return RankingMetrics(
            nodes=nodes, positives=positives, base_rate=base_rate, undefined=undefined
        )
    points = precision_recall_curve(labels, scores, sample_weight=counts)
    precision, recall = (part[::-1] for part in points[:2])
    steps = np.searchsorted(recall, np.linspace(0, 1, CURVE_POINTS))
    shown = np.unique(np.append(steps.clip(1), len(recall) - 1))
    # The published PR-AUC sets each end of the curve to its neighbour.
    heights = np.append(precision[1], precision[1:])
    heights[-1] = heights[-2]
    return RankingMetrics(
        nodes=nodes,
        positives=positives,
        base_rate=base_rate,
        average_precision=float(np.diff(recall) @ precision[1:]),
        pr_auc=float(auc(recall, heights)),
        roc_auc=float(roc_auc_score(labels, scores, sample_weight=counts)),
        curve=Curve(precision[shown].tolist(), recall[shown].tolist()) if curve else None,
    )


def all_metrics(
    labels: Array, scores: Array, alerts: Array, *, curve: bool = True, counts: Array | None = None
) -> Metrics:
    ranking = ranking_metrics(labels, scores, curve=curve, counts=counts)
    flagged, found = _count(alerts, counts), _count(alerts & (labels != 0), counts)
    positives, undefined = ranking.positives, dict(ranking.undefined)
    if not flagged:
        undefined["precision"] = "no test node reaches the threshold"
    if not positives:
        undefined["recall"] = undefined["f1"] = "no test node is labelled illicit"
    elif positives == ranking.nodes:  # no alert could be wrong, so any model would look perfect
        undefined["precision"] = undefined["f1"] = undefined["average_precision"]
    return Metrics(
        **vars(replace(ranking, undefined=undefined)),
        alerts=flagged,
        precision=None if "precision" in undefined else found / flagged,
        recall=found / positives if positives else None,
        f1=None if "f1" in undefined else 2 * found / (flagged + positives),
    )


def metrics_of_many(
    rows: int, outcome: Callable[[slice], tuple[Array, Array, Array]], *, curve: bool = True
) -> Metrics:
    """`all_metrics` of the labels, scores and alerts that `outcome` gives for each stretch.

    Only a score's place among those of the positives matters, so the rows are counted by that.
    """
    parts = map(outcome, stretches(rows))
    levels = np.unique(np.concatenate([scores[labels] for labels, scores, _ in parts]))
    counts, limits = np.zeros(4 * (2 * len(levels) + 1), np.int64), np.append(levels, np.nan)
    for labels, scores, alerts in map(outcome, stretches(rows)):
        below = levels.searchsorted(scores)
        place = 2 * below + (limits[below] == scores)
        np.add.at(counts, 4 * place + 2 * labels + alerts, 1)
    kinds = np.flatnonzero(counts)
    return all_metrics(
        kinds // 2 % 2, kinds // 4, kinds % 2 == 1, curve=curve, counts=counts[kinds]
    )


def _count(is_counted: Array, counts: Array | None) -> int:
    return int(np.count_nonzero(is_counted) if counts is None else counts[is_counted].sum())
