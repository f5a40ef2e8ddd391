"""How well scores rank labels. Labels are 0 or 1, and an undefined figure is None."""

import numpy as np

from oddnodes.core.types import Array, Floats, Plain

CURVE_POINTS = 200


def average_precision(labels: Array, scores: Array) -> float | None:
    """The precision at each positive, averaged. Tied scores count together."""
    if not np.any(labels):
        return None
    return _average_precision(*_hits(labels, scores))


def ranking_metrics(labels: Array, scores: Array) -> Plain:
    positives = int(np.count_nonzero(labels))
    counts = {
        "nodes": len(labels),
        "positives": positives,
        "base_rate": positives / len(labels) if len(labels) else None,
    }
    if positives in (0, len(labels)):
        figures = ["average_precision", "pr_auc", "roc_auc", "curve"]
        reason = f"no test node is labelled {'licit' if positives else 'illicit'}"
        return counts | dict.fromkeys(figures) | {"undefined": dict.fromkeys(figures, reason)}
    found, flagged = _hits(labels, scores)
    precision, recall = found / flagged, found / positives
    false_rate = (flagged - found) / (len(labels) - positives)
    shown = _telling_points(recall)
    return counts | {
        "average_precision": _average_precision(found, flagged),
        "pr_auc": _pr_auc(precision, recall),
        "roc_auc": float(np.trapezoid(np.append(0, recall), np.append(0, false_rate))),
        "curve": {"precision": precision[shown].tolist(), "recall": recall[shown].tolist()},
        "undefined": {},
    }


def alert_metrics(labels: Array, alerts: Array) -> Plain:
    flagged, positives = int(np.count_nonzero(alerts)), int(np.count_nonzero(labels))
    found = int(np.count_nonzero(labels[alerts]))
    undefined = {}
    if not flagged:
        undefined["precision"] = "no test node reaches the threshold"
    if not positives:
        undefined["recall"] = undefined["f1"] = "no test node is labelled illicit"
    return {
        "alerts": flagged,
        "precision": found / flagged if flagged else None,
        "recall": found / positives if positives else None,
        "f1": 2 * found / (flagged + positives) if positives else None,
        "undefined": undefined,
    }


def all_metrics(labels: Array, scores: Array, alerts: Array) -> Plain:
    ranking, alerting = ranking_metrics(labels, scores), alert_metrics(labels, alerts)
    return ranking | alerting | {"undefined": ranking["undefined"] | alerting["undefined"]}


def _hits(labels: Array, scores: Array) -> tuple[Array, Array]:
    """Positives found and nodes flagged, at each distinct score from the top."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    return np.cumsum(labels[order], dtype=np.int64)[last], last + 1


def _average_precision(found: Array, flagged: Array) -> float:
    return float(np.sum(np.diff(found, prepend=0) * (found / flagged)) / found[-1])


def _pr_auc(precision: Floats, recall: Floats) -> float:
    """Trapezoids, with each end of the precision curve set to its neighbour."""
    heights = np.append(precision[0], precision)
    heights[-1] = heights[-2]
    return float(np.trapezoid(heights, np.append(0, recall)))


def _telling_points(recall: Floats) -> Array:
    steps = np.searchsorted(recall, np.linspace(0, 1, CURVE_POINTS))
    return np.unique(np.append(steps, len(recall) - 1))
