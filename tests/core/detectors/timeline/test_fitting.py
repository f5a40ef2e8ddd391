from dataclasses import replace

import numpy as np
import pytest

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.fitting import fit
from oddnodes.core.detectors.timeline.forward import known_at
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.scoring import explain_transfers, score
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.learning.metrics import average_precision
from oddnodes.errors import InvalidInputError
from tests.core.detectors.timeline.samples import QUICK, bank, batch_of, fitted, graph_of

SUPERVISIONS = ["flags", "labels", "positives", "none"]


@pytest.mark.parametrize("supervision", SUPERVISIONS)
def test_every_kind_of_supervision_finds_the_schemes(supervision):
    found, illicit = fitted(supervision), bank().scheme >= 0
    assert found.model.supervision == supervision
    assert average_precision(illicit, found.scores.transfers) > 50 * illicit.mean()
    assert np.mean(found.scores.transfers >= found.model.threshold) == pytest.approx(
        0.01, abs=0.002
    )


@pytest.mark.parametrize("supervision", SUPERVISIONS)
@pytest.mark.parametrize("desk", [NO_NODE, 5000])
def test_structuring_scores_high_though_no_label_taught_it(supervision, desk):
    model, graph = fitted(supervision).model, bank().graph
    scoring = score(model, graph)
    quiet = scoring.account[np.diff(graph.out_start).argmin()]
    times = graph.transfers.time[-1] + DAY_SECONDS * np.arange(1, 13)
    deposits = batch_of(model, desk, quiet, np.linspace(9100, 9900, 12), times)
    scores = model.step(scoring.state, deposits).scores
    assert scores[-3:].min() > np.quantile(scoring.scores.transfers, 1 - 1 / 2000)


def test_shuffled_flags_give_the_base_rate():
    graph = bank().labelled("flags")
    flag = (np.random.default_rng(0).random(len(graph.transfers)) < 0.02).astype(np.int8)
    graph = replace(graph, transfers=replace(graph.transfers, flag=flag), label_delay=0)
    found = fit(graph, QUICK)
    assert found.forward.metrics.average_precision < 0.03
    assert average_precision(flag, found.scores.transfers) < 0.03


def test_the_forward_test_judges_the_later_transfers_by_period():
    forward, time = fitted("flags").forward, bank().graph.transfers.time
    assert forward.judged == "transfers"
    assert forward.trained_on == np.sum(time < forward.test_from)
    assert forward.metrics.nodes == len(time) - forward.trained_on
    assert forward.metrics.nodes == sum(period.metrics.nodes for period in forward.periods)
    assert forward.metrics.alerts == pytest.approx(0.01 * forward.metrics.nodes, rel=0.1)
    assert f"{forward.metrics.nodes:,} transfers" in forward.measured_on


def test_the_forward_fit_sees_only_what_was_known():
    graph = graph_of(
        *[("a", "b", 1, day) for day in (0, 3, 4, 6)],
        ("c", "d", 1, 9),
        flags=[1] * 5,
        label_delay=2,
        labels=np.ones(4, np.int8),
        label_time=np.array([5, 6, np.nan, np.nan]) * DAY_SECONDS,
    )
    feed = GraphFeed.of(graph, Encoding.of(graph, QUICK)).feed
    past = known_at(feed, 6 * DAY_SECONDS, kept_back=np.array([False, False, True, False]))
    assert past.flag.tolist() == [1, 1, -1]
    assert past.accounts.label.tolist() == [1, -1, -1, 1]

    decided = np.array([7, np.nan, 5, np.nan, np.nan]) * DAY_SECONDS
    graph = replace(graph, transfers=replace(graph.transfers, flag_time=decided))
    feed = GraphFeed.of(graph, feed.encoding).feed
    assert known_at(feed, 6 * DAY_SECONDS, np.zeros(4, bool)).flag.tolist() == [-1, 1, 1]


def test_contributions_add_up_to_the_scores_that_were_given():
    found, graph = fitted("positives"), bank().labelled("none")
    scores = score(found.model, graph).scores
    chosen = np.append(np.argsort(-scores.transfers)[:20], [0, 17])
    for model, given in (found.model, scores), (fitted("none").model, fitted("none").scores):
        added_up = np.full(len(given.transfers), np.nan)
        for numbers, explained in explain_transfers(model, graph, chosen, given.folds):
            added_up[numbers] = explained.baseline + explained.contributions.sum(axis=1)
        np.testing.assert_allclose(probability(added_up[chosen]), given.transfers[chosen])


def test_an_accounts_score_is_its_best_transfers_and_fades():
    deposits = [("", "a", 9500, day) for day in range(8)]
    scores = score(fitted("flags").model, graph_of(*deposits, ("y", "z", 5, 97))).scores
    odds = scores.transfers[7] / (1 - scores.transfers[7])
    assert scores.best_transfer.tolist() == [7, 8, 8]
    assert scores.accounts[0] == pytest.approx(odds / (odds + 2))  # one half-life later


def test_a_handful_of_transfers_can_be_fitted():
    everyday = [(f"p{day % 5}", "shop", 20 + day, day) for day in range(30)]
    deposits = [("", "a", 9500, 20 + day) for day in range(6)]
    graph = graph_of(*everyday, *deposits)
    assert graph.ids[fit(graph, QUICK).scores.accounts.argmax()] == "a"
    assert np.isfinite(fit(graph_of(("a", "b", 0, 0), flags=[1]), QUICK).scores.transfers).all()
    alone = graph_of(*[("a", "a", 10 + day, day) for day in range(30)])
    assert np.isfinite(fit(alone, QUICK).scores.transfers).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"directed": False}, "directed"),
        ({"time_unit": None}, "no times"),
        ({"time_unit": "steps"}, "step_seconds"),
    ],
)
def test_a_graph_without_a_timeline_is_refused(change, message):
    with pytest.raises(InvalidInputError, match=message):
        fit(graph_of(("a", "b", 1, 0), **change), QUICK)


def test_steps_score_as_the_dates_that_they_stand_for():
    dated = graph_of(("a", "b", 900, 0), ("b", "c", 890, 2), ("c", "a", 880, 3))
    transfers = replace(dated.transfers, time=dated.transfers.time / DAY_SECONDS)
    stepped = replace(dated, transfers=transfers, time_unit="steps")
    options = QUICK.model_copy(update={"step_seconds": DAY_SECONDS})
    model = replace(fitted("none").model, options=options)
    one, other = (score(model, graph).scores.transfers for graph in (dated, stepped))
    np.testing.assert_allclose(one, other)
