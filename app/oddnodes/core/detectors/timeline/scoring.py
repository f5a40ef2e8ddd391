"""A frozen model on a graph: its transfers' and accounts' scores, and what lies behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, unit_seconds
from oddnodes.core.detectors.timeline.feed import Feed, GraphFeed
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
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.types import Array, Floats, Nodes, Progress, no_progress

NO_TRANSFER = -1

# Sees each chunk as it is scored: the model, the transfers' numbers, their scores and their folds.
Watch = Callable[[TimelineModel, Array, Scored, Array | None], None]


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


def score(
    model: TimelineModel, graph: Graph, progress: Progress = no_progress, watch: Watch | None = None
) -> Scoring:
    source = feed_for(model, graph)
    log_odds, state = replay(model, source.feed, None, progress, watch, source.order)
    return Scoring(collect_scores(model, source, log_odds), state, source.account)


def feed_for(model: TimelineModel, graph: Graph) -> GraphFeed:
    encoding = replace(model.encoding, unit_seconds=unit_seconds(graph, model.options))
    return GraphFeed.of(graph, encoding)


def replay(
    model: TimelineModel,
    feed: Feed,
    folds: Array | None = None,
    progress: Progress = no_progress,
    watch: Watch | None = None,
    numbers: Nodes | None = None,
) -> tuple[Floats, State]:
    """Each row's log-odds, and the last state. `watch` is told the rows' transfer `numbers`."""
    model, state = replace(model, encoding=feed.encoding), feed.new_state()
    log_odds = np.empty(len(feed))
    for rows, batch in feed.batches(state):
        progress(rows.start / len(feed), "scoring transfers")
        fold = None if folds is None else folds[rows]
        scored = model.step(state, batch, fold)
        log_odds[rows] = scored.log_odds
        if watch and numbers is not None:
            watch(model, numbers[rows], scored, fold)
    return log_odds, state


def collect_scores(
    model: TimelineModel, source: GraphFeed, log_odds: Floats, folds: Array | None = None
) -> TimelineScores:
    """An account scores as its best transfer, with the odds divided by 1 + age / half-life.

    Unless flags taught the model, what later transfers showed counts too.
    """
    feed, time = source.feed, source.feed.transfers.time
    age = np.nan_to_num(np.nanmax(time) - time) * feed.encoding.unit_seconds / DAY_SECONDS
    half_life, loops = model.options.half_life_days, np.zeros(len(feed.accounts))
    evidence = log_odds
    if model.supervision != "flags":
        sizes, pairs = pair_sizes(feed.transfers, len(feed.accounts))
        evidence = log_odds - np.log(sizes)  # a pair that went on to become a habit
        loops = web_loops(feed.transfers, evidence, age, sizes, pairs, half_life)
    best, row = best_by_account(feed, evidence - np.log1p(age / half_life))
    best += LOOP_WEIGHT * np.log1p(loops)
    return TimelineScores(
        transfers=source.by_transfer(probability(log_odds)),
        accounts=probability(best)[source.account],
        best_transfer=np.append(source.order, np.int32(NO_TRANSFER))[row][source.account],
        loops=loops[source.account],
        folds=np.empty(0, np.int8) if folds is None else source.by_transfer(folds),
    )


def best_by_account(feed: Feed, values: Floats, rows: slice = slice(None)) -> tuple[Floats, Array]:
    """Each account's highest value among these rows, and where among them it is; or -inf and -1."""
    ends, values = (feed.transfers.source[rows], feed.transfers.target[rows]), values[rows]
    best, row = np.full(len(feed.accounts) + 1, -np.inf), np.full(len(feed.accounts) + 1, -1)
    for end in ends:
        np.maximum.at(best, end, values)
    for end in ends:
        reached = np.flatnonzero(values == best[end])
        np.maximum.at(row, end[reached], reached)
    return best[:-1], row[:-1]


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
