"""Train on the past and judge each later period, because random folds flatter."""

from dataclasses import asdict

import numpy as np

from oddnodes.core.detectors.contract import View
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.learning.metrics import all_metrics
from oddnodes.core.model.ensemble import Ensemble, batch_of
from oddnodes.core.model.folds import make_folds, node_times, split_time
from oddnodes.core.model.member import Training, train_fits
from oddnodes.core.model.recipe import Evaluation, Temporal
from oddnodes.core.types import Array, Floats, Plain

MOST_PERIODS = 30
MOST_NODES = 200_000  # to judge by
LATEST_SECOND = 2.5e11  # the calendar ends in the year 9999


def backtest(
    graph: Graph,
    evaluation: Evaluation,
    ensemble: Ensemble,
    views: dict[str, View],
    trainings: dict[str, Training],
    table: Plain,
) -> Plain:
    """`backtest`, or None beside a `backtest_reason`."""
    if not (graph.timed or graph.node_time_unit):
        return {"backtest": None, "backtest_reason": "the nodes have no times"}
    split = evaluation if isinstance(evaluation, Temporal) else Temporal()
    folds = make_folds(graph, split, 0)
    if not len(folds.tested) or (trainings and not folds.trainable):
        reason = "the labelled nodes do not fall into a past with both classes and a future"
        return {"backtest": None, "backtest_reason": reason}
    nodes = folds.tested
    scores = table["score"][nodes]
    if trainings and split is not evaluation:
        nodes = nodes[:: -(-len(nodes) // MOST_NODES)]
        members = dict(ensemble.state["members"])
        for name, training in trainings.items():
            members[name] = members[name] | {"fits": train_fits(views[name], folds, training)}
        past = Ensemble(ensemble.state | {"members": members})
        scores = past.scored(batch_of(views, nodes, folds))["score"]
    outcome = graph.labels[nodes], scores, scores >= ensemble.state["scale"]["threshold"]
    times, unit = node_times(graph)
    names, period = _periods(times[nodes], unit)
    by_period = [
        {"period": name} | _without_curve(*(part[period == index] for part in outcome))
        for index, name in enumerate(names)
    ]
    whole = {"test_from": split_time(graph, split)} | _without_curve(*outcome)
    return {"backtest": whole | {"periods": by_period}, "backtest_reason": None}


def _without_curve(labels: Array, scores: Floats, alerts: Array) -> Plain:
    metrics = asdict(all_metrics(labels, scores, alerts))
    del metrics["curve"]
    metrics["undefined"].pop("curve", None)
    return metrics


def _periods(times: Floats, unit: TimeUnit) -> tuple[list[str], Array]:
    """The finest calendar unit, or run of steps, that gives few enough periods to read."""
    if unit == "seconds" and np.abs(times).max() < LATEST_SECOND:
        moments = times.astype(np.int64).astype("datetime64[s]")
        for calendar_unit in "DMY":
            starts, period = np.unique(moments.astype(f"M8[{calendar_unit}]"), return_inverse=True)
            if len(starts) <= MOST_PERIODS:
                return starts.astype(str).tolist(), period
    steps, place = np.unique(times, return_inverse=True)
    run = -(-len(steps) // MOST_PERIODS)
    return [f"{start:.12g}" for start in steps[::run]], place // run
