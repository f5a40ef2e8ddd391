import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from oddnodes.core.detectors.timeline.borrowing import borrowed
from oddnodes.core.detectors.timeline.columns import PLACE
from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.model import TimelineModel, tabulate
from oddnodes.core.detectors.timeline.scoring import feed_for, score
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.errors import ConflictError
from oddnodes.store.plain import from_plain, to_plain
from tests.core.detectors.timeline.samples import QUICK, bank, batch_of, fitted, graph_of


def stored(kind, value):
    return from_plain(kind, pickle.loads(pickle.dumps(to_plain(value))))


def test_scores_do_not_depend_on_batches_or_checkpoints():
    model = fitted("flags").model
    graph = replace(bank().labelled("positives"), label_delay=2)
    graph = replace(graph, transfers=bank().labelled("flags").transfers)
    whole = score(model, graph).scores.transfers

    model, feed = stored(TimelineModel, model), feed_for(model, graph).feed
    state, parts = feed.new_state(), []
    cuts = np.random.default_rng(0).integers(len(feed), size=10)
    for first, stop in pairwise(sorted([0, 0, *cuts, *range(9000, 9030), len(feed)])):
        batch = feed.transfers[first:stop]
        known_at = batch.time + 2 * DAY_SECONDS
        state.add_flags(*batch.ends, batch.time, feed.flag[first:stop], known_at)
        parts.append(model.step(state, batch).scores)
        state = stored(State, state)
    np.testing.assert_array_equal(np.concatenate(parts), whole)


def test_scores_do_not_depend_on_the_accounts_numbers():
    model = fitted("none").model
    batch = feed_for(model, bank().graph).feed.transfers[:5000]
    number = np.append(np.random.default_rng(0).permutation(2000), NO_NODE).astype(np.int32)
    renumbered = replace(batch, source=number[batch.source], target=number[batch.target])
    one, other = (model.step(model.encoding.new_state(), part) for part in (batch, renumbered))
    np.testing.assert_array_equal(one.table, other.table)


def test_a_late_transfer_is_scored_on_the_present_state():
    model = fitted("none").model
    state = model.encoding.new_state()
    table = model.step(state, batch_of(model, 0, 1, 50, np.array([0, 9, 3]) * DAY_SECONDS)).table
    assert table[-1, [PLACE["pair_count"], PLACE["pair_idle"]]].tolist() == [2, 0]
    assert state.totals["clock"][0] == 9 * DAY_SECONDS


def test_a_report_raises_later_scores_and_a_clearance_undoes_it():
    model = fitted("none").model
    batch, found = batch_of(model, 0, 1, 50, np.arange(3) * DAY_SECONDS), []
    for labels in ([], [1, 0]):
        state = model.encoding.new_state()
        known_at = np.arange(len(labels)) * DAY_SECONDS
        state.add_labels(np.zeros(len(labels), int), np.array(labels), known_at)
        found.append(model.step(state, batch).log_odds)
    assert (found[1] - found[0]).round(6).tolist() == [0, 1, 0]


def test_new_values_and_new_features_reach_the_table():
    graph = graph_of(
        ("a", "b", 1, 0),
        features=np.array([[30.0, 1], [40, 1]]),
        feature_names=["age", "country"],
        categories={"country": ["DE", "FR"]},
    )
    encoding = Encoding.of(graph, QUICK)
    feed = GraphFeed.of(graph, encoding).feed
    state = feed.new_state()
    encoding.set_accounts(state, np.array([5]), {"age": [None], "country": ["PL"], "other": [1]})
    batch = replace(feed.transfers, target=np.array([5], np.int32))
    np.testing.assert_array_equal(tabulate(encoding, state, batch)[0, -4:], [30, 0, np.nan, 1])

    channels = fitted("none").model.encoding.encode_attributes(
        {"channel": ["card", "new", None]}, 3
    )
    np.testing.assert_array_equal(channels[:, 0], [0, 4, np.nan])


@pytest.mark.parametrize("count", [3, 30_000])  # the second fills the table of pairs
def test_a_borrowed_state_is_left_as_it_was(count):
    model, graph = fitted("flags").model, replace(bank().labelled("flags"), label_delay=5)
    state = score(model, graph).state
    state.make_room(2000)
    before = {name: array.tobytes() for name, array in vars(state).items()}
    source, target = np.random.default_rng(0).integers(-1, 1000, (2, count), np.int32)
    batch = batch_of(model, source, target, 70, graph.transfers.time[-1] + 9 * DAY_SECONDS)
    expected = model.step(stored(State, state), batch).log_odds
    with borrowed(state, source, target):
        np.testing.assert_array_equal(model.step(state, batch).log_odds, expected)
    assert {name: array.tobytes() for name, array in vars(state).items()} == before


def test_a_model_selects_its_columns_by_name():
    model = fitted("none").model
    batch = feed_for(model, bank().graph).feed.transfers[:500]
    places = np.arange(len(model.column_names))[::-1]
    reversed_model = replace(
        model,
        column_names=model.column_names[::-1],
        first=model.first.reading(places),
        second=model.second.reading(places),
    )
    one, other = (m.step(m.encoding.new_state(), batch).log_odds for m in (model, reversed_model))
    np.testing.assert_array_equal(one, other)
    with pytest.raises(ConflictError, match="`gone`"):
        replace(model, column_names=["gone"]).step(model.encoding.new_state(), batch)
