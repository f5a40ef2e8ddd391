"""Fit on the past and score what came next, because random folds flatter."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.calendar import END_OF_CALENDAR
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
from oddnodes.core.graph.labels import label_ends
from oddnodes.core.graph.spans import cut
from oddnodes.core.learning.metrics import all_metrics
from oddnodes.core.model.flags import from_flags
from oddnodes.core.model.learned import learn
from oddnodes.core.model.recipe import BaseRecipe, CrossValidation, NoEvaluation, Temporal
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import own_accounts
from oddnodes.core.model.scoring import scorer
from oddnodes.core.model.summaries import Backtest, PeriodMetrics
from oddnodes.core.model.times import split_time
from oddnodes.core.types import Array, Floats, Progress, part_of
from oddnodes.errors import InvalidInputError

FOLDS = 3
MOST_PERIODS = 30


class NoBacktestError(Exception):
    """Its text is the reason."""


class _Split(NamedTuple):
    """Both graphs number the accounts as the whole one does."""

    time: float
    unit: TimeUnit
    past: Graph
    later: Graph  # its labels are the truth
    measured_on: str
    judged_at: Floats | None = None  # each account's period, where it has one


def backtest(graph: Graph, recipe: BaseRecipe, progress: Progress) -> Backtest:
    progress(0, "backtesting")
    split = _split(graph, recipe)
    past, later = split.past, split.later
    eligible = (past.labels != 1) & own_accounts(graph)
    judged = eligible & (later.labels != UNLABELLED)
    if not ((past.labels == 1).any() and (later.labels[judged] == 1).any()):
        raise NoBacktestError("the illicit labels do not fall on both sides of a split in time")
    # A label that both sides share must be held out. Flags label each side by its own transfers.
    seen = ((past.labels != UNLABELLED) & ~from_flags(past))[judged].any()
    evaluation = CrossValidation(folds=FOLDS) if seen else NoEvaluation()
    try:
        learned = learn(
            past,
            recipe.model_copy(update={"evaluation": evaluation}),
            lambda done, _: part_of(progress, 0, 0.8)(done, "backtesting"),
        )
    except InvalidInputError as error:
        raise NoBacktestError("the labels before the split are too few to fit on") from error
    scores = scorer(learned.model)(later)
    # A fit's scores of its own training accounts are too low to fix a threshold by.
    threshold = Scale.fit(scores, eligible, learned.budget).threshold
    scores = scores[judged]
    outcome = later.labels[judged], scores, scores >= threshold
    times = np.full(len(scores), split.time) if split.judged_at is None else split.judged_at[judged]
    names, period = _periods(times, split.unit)
    periods = [
        PeriodMetrics(
            **vars(all_metrics(*(part[period == index] for part in outcome), curve=False)),
            period=name,
        )
        for index, name in enumerate(names)
    ]
    whole = vars(all_metrics(*outcome, curve=False))
    return Backtest(**whole, test_from=split.time, measured_on=split.measured_on, periods=periods)


def _split(graph: Graph, recipe: BaseRecipe) -> _Split:
    evaluation = recipe.evaluation if isinstance(recipe.evaluation, Temporal) else None
    if graph.time_unit is None:
        if graph.node_time_unit is None:
            raise NoBacktestError("neither the transfers nor the nodes have times")
        return _by_node_time(
            graph, split_time(graph, evaluation or Temporal()), graph.node_time_unit
        )
    filed = graph.label_time if len(graph.label_time) else np.full(graph.node_count, np.nan)
    flagged, dated = (graph.labels == 1) & from_flags(graph), (graph.labels == 1) & ~np.isnan(filed)
    if not (flagged.any() or dated.any()) or np.isnan(graph.transfers.time).all():
        raise NoBacktestError(
            "the labels have no dates, so nobody can tell which were known in the past. Upload "
            "them with `label_time`, or flag the transfers with `edge_label`"
        )
    by_flags = flagged.sum() > dated.sum()
    time = float(np.nanmedian(graph.transfers.time if by_flags else filed[dated]))
    if evaluation and graph.node_time_unit in (None, graph.time_unit):
        time = split_time(graph, evaluation)
    undated = (graph.labels == 1) & ~flagged & ~dated
    past = _unlabelled(cut(graph, until=time), undated)
    if by_flags:
        later = _unlabelled(cut(graph, since=time), undated | _labelled_by_earlier(graph, time))
        measured_on = "the later transfers and their flags, for accounts with no earlier one"
    else:
        later = graph if (graph.labels == 0).any() else replace(graph, labels=graph.labels.clip(0))
        measured_on = "the whole graph, for accounts not yet reported at the split"
        if later is not graph:
            measured_on += "; those never reported count as licit"
        later = _unlabelled(later, undated)
    return _Split(time, graph.time_unit, past, later, measured_on)


def _labelled_by_earlier(graph: Graph, time: float) -> Array:
    """Accounts whose label the later transfers do not give, so that those cannot be judged by it.

    An idle one is too easy to clear. One with an earlier flag that came late is no new case.
    """
    transfers = graph.transfers
    if not len(transfers.flag):
        return from_flags(graph)
    is_later = transfers.time >= time
    earlier, later = (
        label_ends(transfers, counted, graph.node_count) for counted in (~is_later, is_later)
    )
    return from_flags(graph) & ((earlier == 1) | (later == UNLABELLED))


def _by_node_time(graph: Graph, time: float, unit: TimeUnit) -> _Split:
    """Dated nodes with undated edges are events, such as Bitcoin's transactions."""
    is_later, transfers = graph.node_time >= time, graph.transfers
    earlier = transfers.select(~(is_later[transfers.source] | is_later[transfers.target]))
    index = index_transfers(
        graph.ids, earlier, directed=graph.directed, time_unit=None, net=graph.netted
    )
    past = _unlabelled(replace(index.with_accounts_of(graph), labels=graph.labels), is_later)
    later = _unlabelled(graph, ~is_later)
    return _Split(time, unit, past, later, "the later nodes", graph.node_time)


def _unlabelled(graph: Graph, hidden: Array) -> Graph:
    return replace(graph, labels=np.where(hidden, np.int8(UNLABELLED), graph.labels))


def _periods(times: Floats, unit: TimeUnit) -> tuple[list[str], Array]:
    """The finest calendar unit, or run of steps, that gives few enough periods to read."""
    if unit == "seconds" and np.abs(times).max() < END_OF_CALENDAR:
        moments = times.astype(np.int64).astype("datetime64[s]")
        for calendar_unit in "DMY":
            starts, period = np.unique(moments.astype(f"M8[{calendar_unit}]"), return_inverse=True)
            if len(starts) <= MOST_PERIODS:
                return starts.astype(str).tolist(), period
    steps, place = np.unique(times, return_inverse=True)
    run = -(-len(steps) // MOST_PERIODS)
    return [f"{start:.12g}" for start in steps[::run]], place // run
