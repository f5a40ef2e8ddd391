from math import exp, isnan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from oddnodes.core.detectors.timeline import pairs
from oddnodes.core.detectors.timeline.columns import COLUMNS, PLACE, ROW
from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS, Encoding
from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.detectors.timeline.flows import NEVER
from oddnodes.core.detectors.timeline.model import tabulate
from oddnodes.core.graph.transfers import Category
from tests.core.detectors.timeline.samples import QUICK, graph_of, last_row, table_of


def test_names_match_the_fields_that_the_kernels_write():
    row = np.zeros(1, ROW)
    row["target"]["received"]["new_volume"][0, 2] = 1
    assert COLUMNS[row.view(np.float32).argmax()].name == "target_received_new_volume_30d"
    assert len(PLACE) == len(COLUMNS)


def test_sums_fade_and_leave_the_transfer_itself_out():
    row = last_row(
        graph_of(("a", "h", 100, 0), ("a", "h", 50, 1), ("b", "h", 20, 3), ("c", "h", 9, 7))
    )
    first, second, third = exp(-7 / 7), exp(-6 / 7), exp(-4 / 7)
    assert row["target_received_count_7d"] == approx(first + second + third)
    assert row["target_received_volume_7d"] == approx(100 * first + 50 * second + 20 * third)
    assert row["target_received_new_volume_7d"] == approx(100 * first + 20 * third)
    assert row["target_received_one_offs_7d"] == approx(third, rel=1e-5)  # `a` came back
    assert (row["target_idle"], row["target_age"], row["source_age"]) == (4, 7, 0)
    assert row["target_sent_idle"] == NEVER


def test_a_pair_is_remembered_in_each_direction():
    row = last_row(
        graph_of(("a", "b", 10, 0), ("a", "b", 30, 2), ("b", "a", 8, 3), ("a", "b", 40, 7))
    )
    assert [row[f"pair_{name}"] for name in ("count", "age", "idle", "ratio")] == [2, 7, 5, 2]
    assert [row[f"reverse_{name}"] for name in ("count", "idle", "ratio")] == [1, 4, 5]


def test_a_relay_matches_its_receipt_among_many_small_ones():
    noise = [(f"n{number}", "m", 5 + number, 0.5) for number in range(20)]
    row = last_row(graph_of(("a", "m", 5000, 0), *noise, ("m", "b", 4900, 1)))
    assert row["source_received_match_ratio"] == approx(0.98)
    assert row["source_received_match_age"] == 1


def test_surprise_adds_up_along_a_chain_but_not_within_a_customer():
    chain = ("a", "b", 1000, 0), ("b", "c", 990, 0.5), ("c", "d", 980, 1)
    row = last_row(graph_of(*chain))
    assert row["chain_surprise"] > row["relay_surprise"] > 4
    assert row["source_path_length"] > 1.5
    owners = Category("customer", ["x", "y", "z"], np.array([0, 1, 2, 2], np.int32))
    row = last_row(graph_of(*chain, customer=owners))
    assert (row["internal"], row["chain_surprise"]) == (1, 0)


def test_a_cycle_must_run_forward_in_time():
    row = last_row(
        graph_of(("a", "b", 100, 0), ("b", "c", 90, 1), ("c", "d", 80, 2), ("d", "a", 60, 5))
    )
    assert (row["cycle_length"], row["cycle_age"], row["cycle_ratio"]) == (4, 5, approx(0.75))
    row = last_row(
        graph_of(("b", "c", 90, 0), ("a", "b", 100, 1), ("c", "d", 80, 2), ("d", "a", 60, 5))
    )
    assert row["cycle_length"] == 0


def test_scatter_gather_counts_the_paths_that_meet():
    scatter = [("a", mule, 100, 0) for mule in "xyz"]
    assert (
        last_row(graph_of(*scatter, *[(mule, "b", 95, 1) for mule in "xyz"]))["converging_paths"]
        == 3
    )


@pytest.mark.parametrize("desk", ["", "desk"])
def test_structuring_counts_amounts_just_under_the_limit(desk):
    row = last_row(graph_of(*[(desk, "a", 9500, 0)] * 5))
    assert (row["structuring"], row["target_near_limit"], row["one_ended"]) == (5, 5, desk == "")
    assert last_row(graph_of(*[(desk, "a", 10_000, 0)] * 5))["structuring"] == 0


def test_a_salary_or_a_till_is_no_structuring():
    assert (
        last_row(graph_of(*[("firm", "a", 9500, 30 * month) for month in range(4)]))["structuring"]
        == 0
    )
    takings = [
        ("", "shop", amount, day) for day, amount in enumerate([14_000, 6000, 12_000, 9500] * 6)
    ]
    assert last_row(graph_of(*takings))["structuring"] < 1


def test_a_flag_is_read_only_after_its_delay():
    rows = ("a", "t", 1, 0), ("b", "t", 1, 7), ("c", "t", 1, 8)
    ages = PLACE["target_illicit_flag_age"]
    assert table_of(graph_of(*rows, flags=[1, 0, 0], label_delay=7))[1][:, ages].tolist() == [
        NEVER,
        NEVER,
        8,
    ]
    assert table_of(graph_of(*rows, flags=[1, 0, 0], label_delay=0))[1][:, ages].tolist() == [
        NEVER,
        7,
        8,
    ]
    assert (table_of(graph_of(*rows, flags=[1, 0, 0]))[1][:, ages] == NEVER).all()


def test_only_a_dated_label_is_read():
    rows, labels = [("a", "b", 1, day) for day in (0, 5, 6)], np.ones(2, np.int8)
    graph = graph_of(*rows, labels=labels, label_time=np.array([5.0 * DAY_SECONDS, np.nan]))
    table = table_of(graph)[1]
    assert table[:, PLACE["source_illicit"]].tolist() == [0, 0, 1]
    assert not table[:, PLACE["target_illicit"]].any()


def test_odd_amounts_and_times_do_not_poison_the_state():
    odd = [("a", "b", amount, 0) for amount in (0, np.nan, -5, 1e300)]
    row = last_row(graph_of(("a", "b", 7, np.nan), *odd, ("a", "a", 3, 0)))
    assert (row["amount"], row["pair_count"], row["source_sent_count_1d"]) == (7, 4, 5)
    assert not isnan(row["source_sent_amount_deviation"] + row["source_sent_volume_1d"])


ENDS = st.sampled_from(["", *"abcde"])
AMOUNTS = st.sampled_from([5, 100, 98, 9500, 9400])
ROWS = st.lists(
    st.tuples(ENDS.filter(bool), ENDS, AMOUNTS, st.integers(0, 10), st.integers(-1, 1)), max_size=20
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(ROWS, st.lists(st.tuples(ROWS, st.randoms(use_true_random=True)), min_size=2, max_size=2))
def test_no_look_ahead(earlier, futures):
    """Two futures, with other transfers, flags and labels, leave the past's columns the same."""
    earlier = [(name, "", 1, 0, 0) for name in "abcde"] + earlier
    tables = []
    for later, random in futures:
        # The flags of the last three days are not yet known on day 10, so they may differ too.
        rows = [(*row[:4], random.randint(0, 1) if row[3] >= 7 else row[4]) for row in earlier]
        rows += [(*row[:3], row[3] + 10, row[4]) for row in later]
        labels = np.array([1] + [random.randint(-1, 1) for _ in range(4)], np.int8)
        known_at = np.array([2.0] + [random.choice([10, 15, np.nan]) for _ in range(4)])
        graph = graph_of(
            *(row[:4] for row in rows),
            flags=[row[4] for row in rows],
            label_delay=3,
            labels=labels,
            label_time=known_at * DAY_SECONDS,
        )
        tables.append(table_of(graph)[1][: len(earlier)])
    np.testing.assert_array_equal(*tables)


def test_the_table_of_pairs_levels_off_and_keeps_the_latest(monkeypatch):
    monkeypatch.setattr(pairs, "ALWAYS_KEPT", 0)
    encoding = Encoding.of(graph_of(("a", "b", 1, 0)), QUICK)
    state, random, sizes = encoding.new_state(), np.random.default_rng(0), []
    for day in range(20):
        ends = random.integers(400, size=(2, 5000), dtype=np.int32)
        ends[:, 0] = 1, 2
        times = np.full(5000, float(day * DAY_SECONDS))
        batch = Batch(*ends, np.ones(5000), times, encoding.encode_attributes({}, 5000))
        assert tabulate(encoding, state, batch)[0, PLACE["pair_count"]] >= day
        sizes.append(len(state.pairs))
    assert max(sizes) < 4 * pairs.PAIRS_PER_ACCOUNT * 400
    assert state.totals["pairs"][0] == np.count_nonzero(state.pairs["key"]) < 50_000
