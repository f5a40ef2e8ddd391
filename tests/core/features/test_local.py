import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.features.evidence import counterparties
from oddnodes.core.features.local import fit_recipe, local_columns, local_features
from oddnodes.core.features.wording import sentence
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from tests.graphs import graph_of

GROUPS = ("structure", "flow", "timing", "motifs")
DAY = 86400


class Measured:
    def __init__(self, graph, window=2.0):
        self.graph, self.recipe = graph, fit_recipe(graph, GROUPS) | {"window": window}
        self.columns = {column.code: column for column in local_columns(self.recipe)}
        self.table = local_features(graph, self.recipe)

    def __getitem__(self, node):
        return dict(zip(self.columns, self.table[self.graph.ids.find(node)].tolist(), strict=True))

    def behind(self, node, code):
        return counterparties(
            self.graph, self.columns[code], self.graph.ids.find(node), self.recipe
        )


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
    assert measured.behind("v", "in_total") == ["a", "b"]
    assert measured.behind("v", "in_smallest") == ["b"]
    assert measured.behind("v", "in_round") == measured.behind("v", "in_repeated") == ["a"]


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


def test_a_fan_in_is_told_with_its_payers():
    rows = [(f"mule{i:02}", "v", 900 - i, 50 * DAY + 3600 * i) for i in range(41)]
    rows += [("employer", "v", 5000, month * 30 * DAY) for month in range(6)]
    graph = graph_of(rows, time_unit="seconds")
    measured = Measured(graph, fit_recipe(graph)["window"])
    text = sentence(measured.columns["fan_in"], measured["v"]["fan_in"], 2, measured.recipe)
    assert text == "received from 41 accounts within 2 days; typical is 2"
    assert measured.behind("v", "fan_in") == [f"mule{i:02}" for i in range(20)]


def test_a_relay_needs_a_like_amount_soon_after():
    rows = [("a", "v", 1000, 0), ("v", "b", 950, 1), ("v", "c", 300, 3), ("v", "d", 1000, 90)]
    measured = Measured(graph_of(rows))
    some(measured["v"], relays=1, shortest_delay=1, sent_quickly=1 / 3, last_lag=90)
    assert measured.behind("v", "relays") == ["a", "b"]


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
        some(measured[node], cycles=cycles, round_trips=cycles, cycle_time=3 if cycles else np.nan)
    assert measured.behind("a", "cycles") == ["b", "c", "d"][: 3 * cycles]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=22))
def test_untimed_cycles_match_networkx(pairs):
    measured, cycles = Measured(graph_of(pairs)), list(nx.simple_cycles(nx.DiGraph(pairs), 4))
    for node in {end for pair in pairs for end in pair}:
        some(measured[str(node)], cycles=sum(node in cycle and len(cycle) > 2 for cycle in cycles))


def test_scatter_gather_names_the_mules_and_the_far_end():
    mules = [f"m{i}" for i in range(5)]
    measured = Measured(graph_of([("a", m) for m in mules] + [(m, "z") for m in mules]))
    some(measured["a"], scatter=5, gather=0)
    some(measured["z"], scatter=0, gather=5)
    assert measured.behind("a", "scatter") == ["z", *mules]
    assert measured.behind("z", "gather") == ["a", *mules]


def test_walks_do_not_pass_through_a_busy_account():
    ring = [("a", "shop"), ("shop", "b"), ("b", "c"), ("c", "a")]
    busy = [("shop", f"n{i}") for i in range(100)]
    assert [Measured(graph_of(rows))["a"]["cycles"] for rows in (ring, ring + busy)] == [1, 0]


def test_extreme_amounts_stay_finite():
    table = Measured(
        graph_of([("a", "b", 1e308, 0), ("c", "b", 1e308, 1), ("b", "a", 0, 1e308)])
    ).table
    assert not np.isinf(table).any()


def test_a_recipe_gives_its_columns_on_a_plainer_graph():
    recipe = fit_recipe(graph_of([("a", "b", 5, 1)]), GROUPS)
    plain = graph_of([("a", "b")], directed=False)
    assert local_features(plain, recipe).shape == (2, len(local_columns(recipe)))


@pytest.mark.parametrize(
    ("code", "value", "typical", "text"),
    [
        ("in_degree", 1, 3, "received money from 1 account; typical is 3"),
        ("in_total", 1234567.8, 0.25, "total received is 1,234,568; typical is 0.25"),
        ("in_mean", 1.2341, 1.2342, "mean amount received is 1.2341; typical is 1.2342"),
        ("in_mean", np.nan, 5, "mean amount received does not apply; typical is 5"),
        ("sent_share", 0.5, 0.125, "share of the turnover that was sent is 50%; typical is 12.5%"),
        (
            "in_gap",
            60,
            1.5 * DAY,
            "mean time between transfers received is 1 minute; typical is 1.5 days",
        ),
    ],
)
def test_sentences(code, value, typical, text):
    measured = Measured(graph_of([("a", "b", 5, 0)], time_unit="seconds"))
    assert sentence(measured.columns[code], value, typical, measured.recipe) == text
