"""The top of a ranking, and how much of the truth it holds."""

import numpy as np

from oddnodes.core.change.results import ListMetrics
from oddnodes.core.learning.metrics import average_precision
from oddnodes.core.types import Array


def top_nodes(scores: Array, count: int) -> Array:
    """The best `count` nodes in order, ties by number, without sorting the rest."""
    nodes = np.arange(len(scores))
    if 0 < count < len(scores) // 8:
        last = np.partition(scores, -count)[-count]
        nodes = np.append(np.flatnonzero(scores > last), np.flatnonzero(scores == last)[:count])
    return nodes[np.argsort(-scores[nodes], kind="stable")[:count]]


def top_findings(scores: Array, count: int, above: float = 0) -> Array:
    """The top nodes, less those that did not change at all."""
    top = top_nodes(scores, count)
    return top[scores[top] > above]


def list_metrics(labels: Array, scores: Array, top_k: int, above: float = 0) -> ListMetrics:
    """Average precision, and precision and recall at each k up to `top_k` or the last node."""
    hits = np.zeros(min(top_k, len(labels)))
    top = top_findings(scores, top_k, above)
    hits[: len(top)] = labels[top]
    found, positives = np.cumsum(hits), np.count_nonzero(labels)
    precision = (found / np.arange(1, len(found) + 1)).tolist()
    recall = (found / positives).tolist() if positives else None
    return ListMetrics(
        average_precision=average_precision(labels, scores),
        precision_at_k=precision,
        recall_at_k=recall,
        precision=precision[-1],
        recall=recall[-1] if recall else None,
        base_rate=int(positives) / len(labels),
    )
