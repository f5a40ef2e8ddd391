"""A frozen model on a graph: its transfers' and accounts' scores, and what lies behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, unit_seconds
from oddnodes.core.detectors.timeline.feed import Chunk, Feed
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.hindsight import LOOP_WEIGHT, pair_sizes, web_loops
from oddnodes.core.detectors.timeline.model import (
    FIRST_SCORE,
    ILLICIT_COLUMNS,
    KNOWN_ILLICIT,
    STRUCTURING,
    Scored,
    TimelineModel,
)
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.detectors.timeline.walking import walk
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Nodes, Progress, no_progress

NO_TRANSFER = -1

Look = Callable[[TimelineModel, Chunk, Scored], Any]


class Watch(Protocol):
    """Keeps something of each chunk's columns, as they never all exist at once."""

    @property
    def look(self) -> Look:
        """Picks that out. It runs wherever the chunk is scored."""

    def keep(self, numbers: Nodes, seen: Any) -> None:
        """Called in time order, with the numbers of the chunk's transfers."""


@dataclass(frozen=True, eq=False)
class TimelineScores:
    transfers: Floats  # from 0 to 1, by transfer number
    accounts: Floats  # by node; 0 for one without transfers
    best_transfer: Nodes  # the transfer that gives each node its score, or NO_TRANSFER
    loops: Floats  # by node, from `hindsight.web_loops`; 0 for a model that had flags
    folds: Array  # of a fit's own scores, by transfer number; empty for any other scoring


@dataclass(frozen=True, eq=False)
class Scoring:
    scores: TimelineScores
    state: State  # after the last transfer
    account: Nodes  # each node's account number in the state


def score(model: TimelineModel, graph: Graph, progress: Progress = no_progress) -> Scoring:
    """In this process, for a caller that goes on from the last state."""
    source = feed_for(model, graph)
    state = source.feed.new_state()
    log_odds = replay(model, source.feed, progress=progress, state=state)
    source.feed.tell_later_flags(state)
    return Scoring(collect_scores(model, source, log_odds), state, source.account)


def score_feed(
    model: TimelineModel,
    source: GraphFeed,
    folds: Array | None,
    progress: Progress,
    watch: Watch | None,
    workspace: Workspace,
) -> TimelineScores:
    def keep(rows: slice, seen: Any) -> None:
        if watch:
            watch.keep(source.order[rows], seen)

    look = watch.look if watch else None
    log_odds = replay(model, source.feed, folds, progress, look, keep, workspace)
    progress(1, "scoring accounts")
    return collect_scores(model, source, log_odds, folds, workspace)


def feed_for(model: TimelineModel, graph: Graph, workspace: Workspace = HERE) -> GraphFeed:
    encoding = replace(model.encoding, unit_seconds=unit_seconds(graph, model.options))
    return GraphFeed.of(graph, encoding, workspace)


def replay(
    model: TimelineModel,
    feed: Feed,
    folds: Array | None = None,
    progress: Progress = no_progress,
    look: Look | None = None,
    keep: Callable[[slice, Any], None] = lambda rows, seen: None,
    workspace: Workspace = HERE,
    state: State | None = None,
) -> Floats:
    """Each row's log-odds. A `state` that is given is advanced in place of a new one."""
    model, log_odds = replace(model, encoding=feed.encoding), workspace.growing(len(feed), float)
    chunks, judge = partial(feed.chunks, folds), partial(_judge, model, look)
    new_state = (lambda: state) if state else None
    progress(0, "scoring transfers")
    for rows, found, seen in walk(feed, chunks, model.stages[0], judge, workspace, new_state):
        progress(rows.stop / len(feed), "scoring transfers")
        log_odds.extend(found)
        keep(rows, seen)
    return log_odds.take()


def _judge(
    model: TimelineModel, look: Look | None, chunk: Chunk, table: Array
) -> tuple[slice, Floats, Any]:
    scored = model.judge(table, chunk.fold)
    return chunk.rows, scored.log_odds, look and look(model, chunk, scored)


def collect_scores(
    model: TimelineModel,
    source: GraphFeed,
    log_odds: Floats,
    folds: Array | None = None,
    workspace: Workspace = HERE,
) -> TimelineScores:
    """An account scores as its best transfer, with the odds divided by 1 + age / half-life.

    Unless flags taught the model, what later transfers showed counts too.
    """
    feed, time, half_life = source.feed, source.feed.transfers.time, model.options.half_life_days
    last = time[feed.dated - 1]

    def age_of(rows: slice) -> Floats:
        return np.nan_to_num(last - time[rows]) * feed.encoding.unit_seconds / DAY_SECONDS

    evidence, loops = log_odds, np.zeros(len(feed.accounts))
    if model.supervision != "flags":
        sizes, pairs = pair_sizes(feed.transfers, len(feed.accounts), workspace)
        # A pair that went on to become a habit.
        evidence = workspace.computed(len(feed), lambda rows: log_odds[rows] - np.log(sizes[rows]))
        loops = web_loops(feed.transfers, evidence, age_of, sizes, pairs, half_life, workspace)
    best, row = best_by_account(
        feed, lambda rows: evidence[rows] - np.log1p(age_of(rows) / half_life)
    )
    best += LOOP_WEIGHT * np.log1p(loops)
    scores = workspace.computed(len(feed), lambda rows: probability(log_odds[rows]))
    return TimelineScores(
        transfers=source.ordering.unsorted(scores),
        accounts=probability(best)[source.account],
        best_transfer=np.where(row < 0, np.int32(NO_TRANSFER), source.order[row])[source.account],
        loops=loops[source.account],
        folds=np.empty(0, np.int8) if folds is None else source.ordering.unsorted(folds),
    )


def best_by_account(feed: Feed, values_of: Callable[[slice], Floats]) -> tuple[Floats, Array]:
    """Each account's highest value, and the last row that has it; or -inf and -1."""
    best, row = np.full(len(feed.accounts) + 1, -np.inf), np.full(len(feed.accounts) + 1, -1)
    for rows in stretches(len(feed)):
        _note_best(*feed.transfers[rows].ends, values_of(rows), rows.start, best, row)
    return best[:-1], row[:-1]


@kernel
def _note_best(
    source: Nodes, target: Nodes, values: Floats, first: int, best: Floats, row: Array
) -> None:
    for at in range(len(values)):
        for account in (source[at], target[at]):
            if values[at] >= best[account]:
                best[account], row[account] = values[at], first + at


@dataclass(frozen=True, eq=False)
class Explanation:
    """Of some transfers. A baseline and its row of contributions add up to the log-odds."""

    contributions: Floats  # transfers x `TimelineModel.columns`
    baseline: Floats


def explain_transfers(
    model: TimelineModel, graph: Graph, transfers: Array, folds: Array | None = None
) -> Iterator[tuple[Nodes, Explanation]]:
    """Some of the transfers at a time, in time order. It replays the graph, so ask for many.

    `folds` are those of the `TimelineScores` that are being explained.
    """
    source = feed_for(model, graph)
    feed, state = source.feed, source.feed.new_state()
    model = replace(model, encoding=feed.encoding)
    is_wanted = np.isin(source.order, transfers)
    last = np.flatnonzero(is_wanted).max(initial=-1)
    for rows, batch in feed.batches(state):
        if rows.start > last:
            break
        numbers, kept = source.order[rows], is_wanted[rows]
        fold = folds[numbers] if folds is not None and len(folds) else None
        table = model.step(state, batch, fold).table
        if kept.any():
            yield numbers[kept], explain(model, table[kept], None if fold is None else fold[kept])


def explain(model: TimelineModel, table: Array, folds: Array | None = None) -> Explanation:
    """Of rows that a step gave. The first stage's score is passed on to the columns behind it."""
    first, second = model.stages
    contributions, baseline = np.zeros(table.shape), np.zeros(len(table))
    for fold in [None] if folds is None else np.unique(folds):
        rows = slice(None) if fold is None else folds == fold
        early, late = (s.trees if fold is None else s.held_out[fold] for s in (first, second))
        parts, behind = late.contributions(table[rows]), early.contributions(table[rows])
        # Columns that push the same way share it, in proportion.
        behind = np.maximum(behind * np.sign(parts[:, [FIRST_SCORE]]), 0)
        behind[~behind.any(axis=1), FIRST_SCORE] = 1
        passed = parts[:, [FIRST_SCORE]] * behind / behind.sum(axis=1, keepdims=True)
        parts[:, FIRST_SCORE] = 0
        contributions[rows], baseline[rows] = parts + passed, late.baseline
    contributions[:, ILLICIT_COLUMNS] += KNOWN_ILLICIT * table[:, ILLICIT_COLUMNS]
    shortfall = model.floor.at(table[:, STRUCTURING]) - baseline - contributions.sum(axis=1)
    contributions[:, STRUCTURING] += np.maximum(shortfall, 0)
    return Explanation(contributions, baseline)
