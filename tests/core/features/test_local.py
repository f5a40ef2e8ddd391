from dataclasses import replace
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.features.local import LocalColumns
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from tests.graphs import graph_of

GROUPS = ("structure", "flow", "timing", "motifs")
DAY = 86400
RETIRED = ["passed_on", "delay", "relays", "round_trips", "cycle_time", "scatter", "gather"]


class Measured:
    def __init__(self, graph, window=2.0):
        local = LocalColumns.fit(graph, GROUPS)
        self.graph, self.columns = graph, local.names
        if graph.directed and graph.timed and graph.weighted:
            self.columns = local.names + RETIRED
        self.table = replace(local, names=self.columns, window=window).transform(graph)

    def __getitem__(self, node):
        return dict(zip(self.columns, self.table[self.graph.ids.find(node)].tolist(), strict=True))


def some(values, **expected):
    assert {code: values[code] for code in expected} == pytest.approx(expected, nan_ok=True)


transfers = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(2, 9), st.integers(0, 20)),
    min_size=1,
    max_size=60,
)


def test_flow_by_hand():
    rows = [("a", "v", 9500), ("a", "v", 9500), ("b", "v", 123), ("v", "c", 5000), ("v", "v", 7)]
    measured = Measured(graph_of(rows))
    some(measured["v"], in_transfers=3, in_total=19123, in_median=9500, in_smallest=123)
    some(measured["v"], in_most_with_one=2, in_amounts=2, in_repeated=2 / 3, in_round=2 / 3)
    some(measured["v"], in_top_share=19000 / 19123, passed_on=5000 / 19123, degree=3, out_degree=1)
    some(measured["a"], in_transfers=0, in_total=0, in_mean=np.nan, out_spread=0)


def test_a_row_with_a_count_is_that_many_transfers():
    ends = np.array([0]), np.array([1])
    graph = build_graph(NodeIds.from_sorted("ab"), *ends, np.array([90.0]), count=np.array([3.0]))
    some(Measured(graph)["b"], in_transfers=3, in_total=90, in_largest=30)


@given(transfers)
def test_flow_and_bursts_match_plain_python(rows):
    measured = Measured(graph_of(rows))
    for node in {target for source, target, *_ in rows if source != target}:
        received = [row for row in rows if row[1] == node != row[0]]
        amounts, times = np.array([row[2:] for row in received]).T
        windows = [[row[0] for row in received if 0 <= row[3] - start <= 2] for start in times]
        some(
            measured[str(node)],
            in_median=np.median(amounts),
            in_spread=amounts.std() / amounts.mean(),
            in_span=np.ptp(times),
            in_burst=max(map(len, windows)),
            fan_in=max(len(set(payers)) for payers in windows),
        )


@given(transfers)
def test_structure_matches_networkx(rows):
    measured, oracle = Measured(graph_of(rows)), nx.Graph(row[:2] for row in rows)
    oracle.remove_edges_from(list(nx.selfloop_edges(oracle)))
    for node in oracle:
        some(
            measured[str(node)],
            degree=oracle.degree(node),
            triangles=nx.triangles(oracle, node),
            clustering=nx.clustering(oracle, node),
        )


@given(transfers, st.booleans())
def test_names_and_calendar_play_no_part(rows, directed):
    rows = [(*row[:3], 21 * place + row[3]) for place, row in enumerate(rows[:14])]
    renamed = [(7 - a, 7 - b, amount, time + 1000) for a, b, amount, time in rows]
    first, second = (Measured(graph_of(each, directed=directed), 30.0) for each in (rows, renamed))
    np.testing.assert_allclose(first.table, second.table[::-1], rtol=1e-6)


def test_a_relay_needs_a_like_amount_soon_after():
    rows = [("a", "v", 1000, 0), ("v", "b", 950, 1), ("v", "c", 300, 3), ("v", "d", 1000, 90)]
    measured = Measured(graph_of(rows))
    some(measured["v"], matched_relays=1, shortest_delay=1, sent_quickly=1 / 3, last_lag=90)


def test_blank_times_are_left_out_of_timing_only():
    measured = Measured(graph_of([("a", "v", 5, np.nan), ("b", "v", 5, 1), ("c", "v", 5, 9)]))
    some(measured["v"], in_transfers=3, in_span=8, in_burst=1)
    some(measured["a"], out_span=np.nan, out_burst=0)


@pytest.mark.parametrize(
    ("times", "cycles"), [((1, 2, 3, 4), 1), ((3, 4, 1, 2), 1), ((4, 3, 2, 1), 0)]
)
def test_a_cycle_counts_only_in_order_of_time(times, cycles):
    ring = zip("abcd", "bcda", (100, 98, 95, 93), times, strict=True)
    measured = Measured(graph_of([*ring, ("a", "x", 5, 0)]))
    for node in "abcd":
        some(measured[node], cycles=cycles, matched_round_trips=cycles)
        some(measured[node], quickest_cycle=3 if cycles else np.nan)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=22))
def test_untimed_cycles_match_networkx(pairs):
    measured, cycles = Measured(graph_of(pairs)), list(nx.simple_cycles(nx.DiGraph(pairs), 4))
    for node in {end for pair in pairs for end in pair}:
        some(measured[str(node)], cycles=sum(node in cycle and len(cycle) > 2 for cycle in cycles))


def test_scatter_gather_is_seen_from_both_ends():
    mules = [f"m{i}" for i in range(5)]
    measured = Measured(graph_of([("a", m) for m in mules] + [(m, "z") for m in mules]))
    some(measured["a"], ordered_scatter=5, ordered_gather=0)
    some(measured["z"], ordered_scatter=0, ordered_gather=5)


def test_walks_do_not_pass_through_a_busy_account():
    ring = [("a", "shop"), ("shop", "b"), ("b", "c"), ("c", "a")]
    busy = [("shop", f"n{i}") for i in range(100)]
    assert [Measured(graph_of(rows))["a"]["cycles"] for rows in (ring, ring + busy)] == [1, 0]


def test_extreme_amounts_stay_finite():
    table = Measured(
        graph_of([("a", "b", 1e308, 0), ("c", "b", 1e308, 1), ("b", "a", 0, 1e308)])
    ).table
    assert not np.isinf(table).any()


def test_a_fit_gives_its_columns_on_a_plainer_graph():
    local = LocalColumns.fit(graph_of([("a", "b", 5, 1)]), GROUPS)
    plain = graph_of([("a", "b")], directed=False)
    assert local.transform(plain).shape == (2, len(local.names))


def test_money_passes_through_only_after_it_came():
    rows = [("v", "b", 700, 0), ("a", "v", 1000, 5), ("v", "c", 200, 6)]
    some(Measured(graph_of(rows))["v"], passed_through=0.2, passed_on=0.9)


def test_one_receipt_is_passed_on_once():
    rows = [("a", "v", 1000, 0)] + [("v", f"b{at}", 990, 1 + at) for at in range(10)]
    some(Measured(graph_of(rows))["v"], matched_relays=1, matched_share=0.1, relays=10)


def test_the_wait_is_counted_from_each_receipt():
    rows = [("a", "v", 9, 0), ("v", "b", 1, 2), ("v", "b", 1, 50), ("a", "v", 9, 60)]
    some(Measured(graph_of(rows))["v"], receipt_to_payment=2, delay=26)


def test_one_old_payment_does_not_hide_a_ring():
    ring = [("a", "b", 9000, 0), ("b", "c", 8900, 600), ("c", "a", 8800, 1200)]
    measured = Measured(graph_of([*ring, ("a", "b", 5, -49 * DAY)], time_unit="seconds"))
    for node in "abc":
        some(measured[node], cycles=1, matched_round_trips=1, quickest_cycle=1200, round_trips=0)


def test_like_amounts_are_found_without_times():
    ring = [("a", "b", 9000), ("a", "b", 5), ("b", "c", 8900), ("c", "a", 8800), ("c", "a", 1e6)]
    some(Measured(graph_of(ring))["a"], matched_round_trips=1)
    some(Measured(graph_of(ring[1:]))["a"], matched_round_trips=0, cycles=1)


@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=4), min_size=3, max_size=4))
def test_the_quickest_cycle_is_the_best_of_all_choices_of_transfers(times):
    rows = [(at, (at + 1) % len(times), 5, time) for at, own in enumerate(times) for time in own]
    trips = [
        trip[-1] - trip[0]
        for first in range(len(times))
        for trip in product(*times[first:], *times[:first])
        if all(before <= after for before, after in pairwise(trip))
    ]
    some(Measured(graph_of(rows))["0"], quickest_cycle=min(trips, default=np.nan))


def test_a_mule_that_paid_before_it_was_paid_is_no_part_of_a_scatter():
    rows = [("a", f"m{at}", 9, 10) for at in range(5)]
    measured = Measured(graph_of(rows + [(f"m{at}", "z", 8, 8 + at) for at in range(5)]))
    some(measured["a"], ordered_scatter=3, scatter=5)
    some(measured["z"], ordered_gather=3, gather=5)


def test_one_ended_transfers_count_for_flows_and_make_no_link():
    rows = [(None, "v", 900, 0), (None, "v", 800, 1), ("a", "v", 50, 1), ("v", None, 1600, 2)]
    measured = Measured(graph_of(rows))
    some(measured["v"], in_transfers=3, in_total=1750, in_burst=3, out_total=1600, in_largest=900)
    some(measured["v"], degree=1, fan_in=1, fan_out=0, in_most_with_one=1, in_quick_repeats=0)
    some(measured["v"], in_top_share=50 / 1750, passed_through=1600 / 1750, out_per_party=np.nan)
    some(measured["a"], in_transfers=0, out_total=50)


def test_a_blank_amount_is_a_transfer_of_no_size():
    measured = Measured(graph_of([("a", "v", np.nan), ("b", "v", 40), ("c", "v", 60)]))
    some(measured["v"], in_transfers=3, in_total=100, in_smallest=40, in_mean=50, in_amounts=2)
    some(measured["a"], out_transfers=1, out_total=0, out_smallest=np.nan)


def test_rounding_makes_no_spread():
    rows = [("a", "v", size, time / 10) for time, size in enumerate([0.3, 0.1 + 0.2, 0.3, 0.3])]
    values = Measured(graph_of(rows))["v"]
    assert values["in_spread"] == values["in_irregularity"] == 0
