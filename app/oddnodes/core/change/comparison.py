"""Comparisons of two graphs, or of one graph period by period. `rows.py` reads the results."""

from collections.abc import Iterator

import numpy as np

from oddnodes.core.algorithms.paths import choose_pivots
from oddnodes.core.change.centralities import Centralities
from oddnodes.core.change.contrast import Contrast, contrast_graphs
from oddnodes.core.change.options import MERGES, ComparisonOptions, Period
from oddnodes.core.change.periods import most_pairs, split_periods
from oddnodes.core.change.selection import list_metrics
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Snapshot, snapshot_of
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.types import Array, Plain, Progress, no_progress

# Past this many nodes, centralities are stored with seven digits. Ranks are exact all the same.
MOST_NODES_IN_FULL_PRECISION = 1_000_000
WHOLE_GRAPHS = {"period": None, "start": None, "previous": None}


def compare_graphs(
    before: Graph, after: Graph, options: ComparisonOptions, progress: Progress = no_progress
) -> Iterator[Plain]:
    """One result. Nodes are joined on their ids; one missing from a graph is isolated there."""
    contrast, ids, place = contrast_graphs(before, after, options, progress)
    labels = np.full(len(ids), UNLABELLED, np.int8)
    labels[place] = after.labels
    yield _result(contrast, ids, labels, WHOLE_GRAPHS)


def compare_periods(
    graph: Graph, period: Period, options: ComparisonOptions, progress: Progress = no_progress
) -> Iterator[Plain]:
    """A result for each period after the first, against the last one before it with any rows."""
    periods = split_periods(graph, period)
    edges = most_pairs(graph, periods) * (1 if graph.directed else 2)
    pivots = choose_pivots(graph.node_count, edges, options.seed)
    volatility = Volatility(graph.node_count, graph.pair_count)

    def measured(number: int) -> tuple[Snapshot, Centralities]:
        progress(number / len(periods.labels), f"period {periods.labels[number]}")
        snapshot = snapshot_of(graph, options.self_loops, periods.rows(number))
        return snapshot, Centralities(snapshot, options.chosen_measures, pivots)

    later = measured(0)
    for number in range(1, len(periods.labels)):
        earlier = later
        later = measured(number)
        either = earlier[0].present | later[0].present
        yield _result(
            Contrast((earlier[0], later[0]), (earlier[1], later[1]), options, volatility),
            select_ids(graph.ids, either),
            graph.labels[either],
            {
                "period": periods.labels[number],
                "start": periods.starts[number],
                "previous": periods.labels[number - 1],
            },
        )


def _result(contrast: Contrast, ids: NodeIds, labels: Array, when: Plain) -> Plain:
    changes, scores = contrast.changes, contrast.scores
    precision = np.float64 if len(ids) <= MOST_NODES_IN_FULL_PRECISION else np.float32
    values = np.empty(contrast.ranks.shape, precision)
    for row, name in enumerate(contrast.defined):
        values[row] = [side.values(contrast.nodes, name) for side in contrast.centralities]
    unchanged = bool(np.array_equal(changes.before, changes.after))
    summary = {
        "nodes": len(ids),
        "nodes_opened": int(np.count_nonzero(changes.degree_after[changes.degree_before == 0])),
        "nodes_closed": int(np.count_nonzero(changes.degree_before[changes.degree_after == 0])),
        "edges_kept": len(changes.kept),
        "edges_lost": len(changes.lost),
        "edges_new": len(changes.new),
        "no_change": unchanged,
        "note": _note(unchanged, contrast.measures),
        "measures": contrast.measures,
        "metrics": _metrics(labels, scores, contrast.options.top_k),
    }
    return when | {
        "summary": when | summary,
        "ids": {"text": ids.text, "start": ids.start},
        "labels": labels,
        "scored": ["surprise", *MERGES],
        "scores": np.array([scores[name] for name in ("surprise", *MERGES)]),
        "measured": list(contrast.defined),
        "values": values,  # measure x (before, after) x node
        "ranks": contrast.ranks,
        "findings": contrast.surprise.findings(),
    }


def _note(unchanged: bool, measures: Plain) -> str | None:
    if unchanged:
        return "no change: the snapshots have the same edges and weights"
    if not any(measure["used"] for measure in measures.values()):
        return "no measure passed the gate, so the merges score every node 0"
    return None


def _metrics(labels: Array, scores: dict[str, Array], top_k: int) -> Plain | None:
    """Over the labelled nodes."""
    known = np.flatnonzero(labels != UNLABELLED)
    if not len(known):
        return None
    metrics = {name: list_metrics(labels[known], of[known], top_k) for name, of in scores.items()}
    for found in metrics.values():
        found["precision"] = found["precision_at_k"][-1]
        found["recall"] = found["recall_at_k"] and found["recall_at_k"][-1]
        found["base_rate"] = float(labels[known].mean())
    return metrics
