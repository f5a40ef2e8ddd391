"""Comparisons of two graphs, or of one graph period by period. `rows.py` reads the results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from oddnodes.core.algorithms.paths import choose_pivots
from oddnodes.core.change.centralities import Centralities
from oddnodes.core.change.contrast import Contrast, contrast_graphs
from oddnodes.core.change.options import MERGES, ComparisonOptions, Period
from oddnodes.core.change.periods import (
    compared_rows,
    ends_of,
    like_spans,
    most_pairs,
    split_periods,
)
from oddnodes.core.change.results import Agreement, Compared, Comparison, ListMetrics, PeriodSummary
from oddnodes.core.change.selection import list_metrics
from oddnodes.core.change.signals.turnover import Activity
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Snapshot, snapshot_of
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Progress, no_progress

# Past this many nodes, centralities are stored with seven digits. Ranks are exact all the same.
MOST_NODES_IN_FULL_PRECISION = 1_000_000


def compare_graphs(
    before: Graph, after: Graph, options: ComparisonOptions, progress: Progress = no_progress
) -> Iterator[Comparison]:
    """One result. Nodes are joined on their ids; one missing from a graph is isolated there."""
    contrast, ids, place = contrast_graphs(before, after, options, progress)
    labels = np.full(len(ids), UNLABELLED, np.int8)
    labels[place] = after.labels
    yield _result(contrast, ids, labels)


def compare_periods(
    graph: Graph,
    period: Period,
    options: ComparisonOptions,
    progress: Progress = no_progress,
    workspace: Workspace = HERE,
) -> Iterator[Comparison]:
    """A result for each period after the first, against the last one before it with any rows."""
    periods = split_periods(graph, period)
    edges = most_pairs(graph, periods) * (1 if graph.directed else 2)
    pivots = choose_pivots(graph.node_count, edges, options.seed)
    volatility = Volatility(graph.node_count, graph.pair_count)

    all_compared = [like_spans(graph, periods, later) for later in range(1, len(periods.labels))]
    # Whether each comparison's earlier period is the one that was last measured, and whole.
    reuses = [
        False,
        *(one.whole_periods and two.whole_periods for one, two in pairwise(all_compared)),
    ]

    def snapshots() -> Iterator[Snapshot]:
        for number, (compared, is_reused) in enumerate(zip(all_compared, reuses, strict=True), 1):
            for rows in compared_rows(graph, periods, number, compared)[is_reused:]:
                yield snapshot_of(graph, options.self_loops, rows)

    measure = partial(Centralities, measures=options.chosen_measures, pivots=pivots)
    measured = workspace.map_with_items(measure, snapshots())
    in_the_past, later = np.zeros(graph.node_count, bool), None
    for number, compared in enumerate(all_compared, 1):
        progress(number / len(periods.labels), f"period {periods.labels[number]}")
        earlier = later if later and reuses[number - 1] else next(measured)
        later = next(measured)
        rest_of_earlier = rest_of_later = np.zeros(graph.node_count, bool)
        if not compared.whole_periods:
            rows = compared_rows(graph, periods, number, compared)
            rest_of_earlier, rest_of_later = (
                ends_of(graph, np.setdiff1d(periods.rows(at), used, assume_unique=True))
                for at, used in zip((number - 1, number), rows, strict=True)
            )
        unfinished = compared.after.until < periods.spans[number].until
        activity = Activity(in_the_past, rest_of_earlier, rest_of_later, unfinished)
        either = earlier[0].present | later[0].present
        result = _result(
            Contrast((earlier[0], later[0]), (earlier[1], later[1]), options, volatility, activity),
            select_ids(graph.ids, either),
            graph.labels[either],
        )
        in_the_past = in_the_past | earlier[0].present | rest_of_earlier
        notes = filter(None, [_cut_note(graph, compared), result.summary.note])
        summary = replace(
            result.summary,
            period=periods.labels[number],
            start=periods.spans[number].since,
            previous=periods.labels[number - 1],
            compared=compared,
            note="; ".join(notes) or None,
        )
        yield replace(result, summary=summary)


def _result(contrast: Contrast, ids: NodeIds, labels: Array) -> Comparison:
    changes, scores = contrast.changes, contrast.scores
    precision = np.float64 if len(ids) <= MOST_NODES_IN_FULL_PRECISION else np.float32
    values = np.empty(contrast.ranks.shape, precision)
    for row, name in enumerate(contrast.defined):
        values[row] = [side.values(contrast.nodes, name) for side in contrast.centralities]
    unchanged = bool(np.array_equal(changes.before, changes.after))
    summary = PeriodSummary(
        nodes=len(ids),
        nodes_opened=int(np.count_nonzero(changes.degree_after[changes.degree_before == 0])),
        nodes_closed=int(np.count_nonzero(changes.degree_before[changes.degree_after == 0])),
        edges_kept=len(changes.kept),
        edges_lost=len(changes.lost),
        edges_new=len(changes.new),
        no_change=unchanged,
        note=_note(unchanged, contrast.measures),
        measures=contrast.measures,
        metrics=_metrics(labels, scores, contrast.options.top_k),
    )
    return Comparison(
        summary=summary,
        ids=ids,
        scored=["surprise", *MERGES],
        scores=np.array([scores[name] for name in ("surprise", *MERGES)]),
        measured=list(contrast.defined),
        values=values,
        ranks=contrast.ranks,
        findings=contrast.surprise.findings(),
    )


def _cut_note(graph: Graph, compared: Compared) -> str | None:
    if compared.whole_periods:
        return None
    after, before = (
        f"from {_moment(span.since, graph)} up to {_moment(span.until, graph)}"
        for span in (compared.after, compared.before)
    )
    return f"a period is incomplete, so the transfers {after} are compared with those {before}"


def _moment(time: float, graph: Graph) -> str:
    if graph.time_unit == "seconds":
        return str(np.datetime64(int(time), "s")).replace("T", " ").removesuffix(" 00:00:00")
    return f"step {time:.15g}"


def _note(unchanged: bool, measures: dict[str, Agreement]) -> str | None:
    if unchanged:
        return "no change: the snapshots have the same edges and weights"
    if not any(measure.used for measure in measures.values()):
        return "no measure passed the gate, so the merges score every node 0"
    return None


def _metrics(labels: Array, scores: dict[str, Array], top_k: int) -> dict[str, ListMetrics] | None:
    known = np.flatnonzero(labels != UNLABELLED)
    if not len(known):
        return None
    if labels[known].all():  # among the illicit alone, every ranking would look perfect
        labels, known = np.maximum(labels, 0), np.arange(len(labels))
    return {name: list_metrics(labels[known], of[known], top_k) for name, of in scores.items()}
