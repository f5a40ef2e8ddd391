"""Every node's score, kept so that scoring a known node is a look-up. NumPy only."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Floats, Plain

NULL = -1  # in `label` and `fold`


def build_table(scale: Plain, scored: Plain, labels: Array, fold: Array) -> Plain:
    """Per-node arrays, and `order`: the nodes by rank, ties by id."""
    order = np.argsort(-scored["score"], kind="stable").astype(np.int32)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(1, len(order) + 1, dtype=np.int32)
    percentile = np.empty(len(order))
    percentile[order] = 100 * share_below(scale["ladder"], scored["score"][order])
    return scored | {
        "order": order,
        "rank": rank,
        "percentile": percentile,
        "alert": scored["score"] >= scale["threshold"],
        "label": np.array(labels),
        "fold": fold,
    }


def fix_scale(scores: Floats, alert_rate: float) -> Plain:
    """The sorted scores that percentiles refer to, and the threshold that spends the budget.

    Tied nodes are flagged together or not at all. A tie that would overrun the budget is left out,
    unless it holds the highest score and at most half of the nodes.
    """
    ladder = np.sort(scores)
    first = len(ladder) - max(1, round(alert_rate * len(ladder)))
    threshold = ladder[first]
    if first and ladder[first - 1] == threshold:
        if ladder[-1] > threshold:
            threshold = ladder[np.searchsorted(ladder, threshold, "right")]
        elif ladder[(len(ladder) - 1) // 2] == threshold:
            threshold = np.nextafter(threshold, np.inf)
    return {"ladder": ladder, "threshold": float(threshold)}


def share_below(ladder: Floats, scores: Floats) -> Floats:
    """The share of the ladder under each score, with ties counted as half."""
    places = ladder.searchsorted(scores, "left") + ladder.searchsorted(scores, "right")
    return places / (2 * len(ladder))


def score_rows(table: Plain, ids: NodeIds | list[str], nodes: Sequence[int] | Array) -> list[Plain]:
    """JSON rows. An extra column named `group.name` is nested under `group`."""
    score, rank, percentile = table["score"].item, table["rank"].item, table["percentile"].item
    alert, label, fold = table["alert"].item, table["label"].item, table["fold"].item
    extras = [(*name.rpartition(".")[::2], part.item) for name, part in table["extras"].items()]
    rows = []
    for node in nodes.tolist() if isinstance(nodes, np.ndarray) else nodes:
        row: dict[str, Any] = {
            "node": ids[node],
            "score": score(node),
            "rank": rank(node),
            "percentile": percentile(node),
            "alert": alert(node),
            "label": None if label(node) == NULL else label(node),
            "fold": None if fold(node) == NULL else fold(node),
        }
        for group, name, item in extras:
            value = item(node)
            holder = row.setdefault(group, {}) if group else row
            holder[name] = (value.decode() or None) if isinstance(value, bytes) else value
        rows.append(row)
    return rows


def score_columns(table: Plain, nodes: Array | None = None) -> dict[str, Array]:
    """Columns for `nodes`, by default all in rank order. Nulls are masked; text is `str`."""
    nodes = table["order"] if nodes is None else nodes
    columns = {name: table[name][nodes] for name in ("score", "rank", "percentile", "alert")}
    columns |= {name: np.ma.masked_equal(table[name][nodes], NULL) for name in ("label", "fold")}
    for name, column in table["extras"].items():
        values = column[nodes]
        is_text = values.dtype.kind == "S"
        columns[name] = np.ma.masked_where(values == b"", values.astype(str)) if is_text else values
    return columns
