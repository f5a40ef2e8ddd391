"""Labels that come from flagged transfers, and the backtest that their dates allow."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from oddnodes.core.graph.labels import UNLABELLED, LabelLog, label_ends
from oddnodes.core.graph.spans import cut
from oddnodes.core.model import backtest
from oddnodes.core.model.folds import make_folds
from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.model.scoring import score_graph
from tests.core.model.samples import fit, payments, payments_graph
from tests.graphs import graph_of


def flagged(rows, flags):
    graph = graph_of(rows)
    transfers = replace(graph.transfers, flag=np.array(flags, np.int8))
    labels = label_ends(transfers, np.ones(len(transfers), bool), graph.node_count)
    return replace(graph, transfers=transfers).with_labels(LabelLog.of_flags(labels))


def rows_between(ends, seed=0):
    random = np.random.default_rng(seed)
    amounts, times = (
        random.lognormal(5, 1, len(ends)).round(2),
        random.integers(100, size=len(ends)),
    )
    return [(f"n{a}", f"n{b}", *rest) for (a, b), *rest in zip(ends, amounts, times, strict=True)]


SHAPES = {
    "couples": [(2 * pair, 2 * pair + 1) for pair in range(500)],
    "rings": [(node, node // 5 * 5 + (node + 1) % 5) for node in range(1000)],
    "one loop": [(node, (node + 1) % 1000) for node in range(1000)],
}


@pytest.mark.parametrize(
    ("shape", "detector"), [*((shape, "fusion") for shape in SHAPES), ("couples", "dnoda")]
)
def test_flags_drawn_by_lot_score_at_the_base_rate(shape, detector):
    rows = rows_between(SHAPES[shape])
    graph = flagged(rows, np.random.default_rng(1).random(len(rows)) < 0.15)
    metrics = fit(graph, detector).summary.metrics
    for found in (metrics, metrics.backtest):
        assert found.average_precision < found.base_rate + 0.08


@pytest.mark.parametrize("kind", ["cross_validation", "holdout", "temporal"])
def test_no_fit_sees_a_flag_as_a_feature_or_learns_from_a_held_out_accounts_partner(kind):
    random = np.random.default_rng(0)
    ends = [*random.integers(200, size=(400, 2)), *((0, leaf) for leaf in range(200, 260))]
    flags = np.append(random.random(400) < 0.4, np.ones(60))
    graph = flagged(rows_between(ends), flags)
    folds = make_folds(graph, parse_recipe({"evaluation": {"kind": kind}}))
    assert all((known.labels == UNLABELLED).all() for known in folds.known.values())
    pairs = np.array([graph.transfers.source, graph.transfers.target])[:, flags == 1]
    for held_by in range(folds.count):
        taught = folds.training_labels(graph, held_by)
        assert (taught[pairs[:, (folds.fold[pairs] == held_by).any(axis=0)]] == UNLABELLED).all()
        assert (taught == 1).sum() > 20


def dated_graph():
    """Large transfers are flagged, throughout."""
    rows = rows_between(np.random.default_rng(0).integers(400, size=(2000, 2)))
    return flagged(rows, [row[2] > 900 for row in rows])


def test_the_backtest_equals_a_fit_on_the_past_and_a_scoring_of_the_rest():
    graph = dated_graph()
    found = fit(graph, "gloda").summary.metrics.backtest
    past, later = cut(graph, until=found.test_from), cut(graph, since=found.test_from)
    scores = score_graph(fit(past, "gloda", evaluation={"kind": "none"}).model, later).scores
    judged = (past.labels != 1) & np.isin(np.arange(graph.node_count), [later.source, later.target])
    wanted = average_precision_score(later.labels[judged], scores.table.score[judged])
    assert (found.nodes, found.positives) == (judged.sum(), later.labels[judged].sum())
    assert found.average_precision == pytest.approx(wanted) and wanted > 0.5


def test_the_backtest_judges_no_idle_account_and_no_earlier_flag_that_came_late():
    rows = rows_between(SHAPES["couples"])
    flags = [amount > 400 for _, _, amount, _ in rows]
    graph = replace(flagged(rows, flags), label_delay=20)
    found = fit(graph, "gloda").summary.metrics.backtest
    later = [flag for row, flag in zip(rows, flags, strict=True) if row[3] >= found.test_from]
    assert (found.nodes, found.positives) == (2 * len(later), 2 * sum(later))


def test_a_scorings_metrics_leave_out_the_accounts_that_the_fit_knew():
    past, later = cut(dated_graph(), until=50), cut(dated_graph(), since=50)
    summary = score_graph(fit(past, "gloda").model, later).summary
    assert summary.metrics.positives == np.sum((later.labels == 1) & (past.labels != 1))
    assert summary.metrics_with_known.positives == np.sum(later.labels == 1)
    assert summary.metrics.nodes < summary.metrics_with_known.nodes


def test_the_backtest_fits_on_no_later_transfer_or_report(monkeypatch):
    graph, fitted_on = graph_of(payments()[0]), []
    reported = np.array([graph.ids.find(f"n{node}") for node in range(30)], np.int32)
    log = LabelLog(reported, np.ones(30, np.int8), 40.0 + np.arange(30), np.zeros(30, bool))
    learn = backtest.learn
    monkeypatch.setattr(
        backtest, "learn", lambda past, *rest: fitted_on.append(past) or learn(past, *rest)
    )
    found = fit(graph.with_labels(log), "fusion").summary.metrics.backtest
    (past,) = fitted_on
    assert past.time.max() < found.test_from == 54.5
    assert set(np.flatnonzero(past.labels == 1)) == set(reported[:15])
    assert (found.nodes, found.positives) == (285, 15)


def test_undated_labels_have_no_backtest():
    metrics = fit(payments_graph(), "gloda").summary.metrics
    assert metrics.backtest is None and "no dates" in metrics.backtest_reason


def test_dated_nodes_with_undated_edges_are_judged_period_by_period():
    rows, features, labels = payments()
    graph = graph_of([row[:3] for row in rows], features=features, labels=labels)
    graph = replace(graph, node_time=np.arange(300.0) % 10, node_time_unit="steps")
    found = fit(graph, "gloda").summary.metrics.backtest
    assert found.periods[-1].period == "9"
    later = (graph.node_time >= found.test_from) & (graph.labels >= 0)
    assert sum(period.nodes for period in found.periods) == found.nodes == later.sum()


def test_labels_whose_flags_were_not_kept_do_not_leak_either():
    rows = rows_between(SHAPES["couples"])
    graph = flagged(rows, np.random.default_rng(1).random(len(rows)) < 0.15)
    without_flags = replace(
        graph_of(rows), labels=graph.labels, label_from_flags=graph.label_from_flags
    )
    metrics = fit(without_flags, "fusion").summary.metrics
    assert metrics.average_precision < metrics.base_rate + 0.08
    assert metrics.backtest is None
