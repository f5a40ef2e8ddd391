import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.algorithms.rings import RingSearch
from oddnodes.core.features import labels as label_features
from oddnodes.core.features import position, structure
from oddnodes.core.features.neighbourhoods import summarise
from oddnodes.core.features.ties import close_ties
from tests.graphs import graph_of

edges = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda ends: ends[0] != ends[1]),
    min_size=1,
    max_size=30,
)


def both(pairs):
    graph = graph_of(pairs)
    return graph, nx.DiGraph((graph.ids.find(str(a)), graph.ids.find(str(b))) for a, b in pairs)


@given(edges)
def test_pagerank_and_cores_match_networkx(pairs):
    graph, oracle = both(pairs)
    rank, core = position.centralities(graph).values()
    assert dict(enumerate(core)) == nx.core_number(nx.Graph(oracle))
    assert dict(enumerate(rank / rank.sum())) == pytest.approx(nx.pagerank(oracle), abs=1e-3)
    unpaid = [node for node, payers in oracle.in_degree if not payers]
    assert (rank[unpaid] == 1).all()


def test_a_new_node_settles_against_its_neighbours():
    clique = [(a, b) for a in "abcd" for b in "abcd" if a < b]
    graph = graph_of([*clique, ("a", "new"), ("b", "new")])
    exact = position.centralities(graph)
    stored = {name: np.append(values[:-1], np.nan) for name, values in exact.items()}
    stored |= structure.degrees(graph)
    moved = position.updated_centralities(graph, stored, np.array([4], np.int32))
    for name, values in exact.items():
        np.testing.assert_allclose(moved[name], values, rtol=1e-3)


@given(edges)
def test_close_ties_share_a_counterparty_or_pay_both_ways(pairs):
    graph, oracle = both(pairs)
    plain, ties = nx.Graph(oracle), close_ties(graph)
    expected = {}
    for a, b in plain.to_directed().edges:
        paid, pays = oracle.has_edge(b, a), oracle.has_edge(a, b)
        if strength := len(nx.common_neighbors(plain, a, b)) + (paid and pays):
            expected[a, b] = strength, paid, pays
    owner = np.repeat(np.arange(graph.node_count), np.diff(ties.start))
    assert {(a, b): tuple(rest) for a, b, *rest in zip(owner, *ties[1:], strict=True)} == expected


def test_summaries_skip_blanks_and_the_node_itself():
    graph = graph_of([("a", "v"), ("b", "v"), ("c", "v"), ("v", "v")], isolated=["w"])
    summary = summarise(graph, np.array([[1], [np.nan], [5], [100], [7]]), np.array([3, 4]), "in")
    found = np.hstack([summary.mean, summary.maximum, summary.minimum])
    np.testing.assert_equal(found, [[3, 5, 1], [np.nan] * 3])


def label_values(graph, labels):
    nodes = np.arange(graph.node_count, dtype=np.int32)
    degree = neighbour_counts(graph).astype(np.float32)
    return (
        label_features.at_one_hop(graph, nodes, labels, True)
        | label_features.among_ties(graph, nodes, labels, close_ties(graph).by_overlap(degree))
        | label_features.at_two_hops(graph, nodes, label_features.tally(graph, labels), degree)
        | label_features.in_rings(RingSearch(graph).count(nodes.astype(np.int64), labels))
    )


@given(edges, st.integers(0, 1000))
def test_no_bit_of_a_row_depends_on_its_own_label(pairs, seed):
    graph = graph_of(pairs)
    labels = np.random.default_rng(seed).integers(-1, 2, graph.node_count, np.int8)
    rows = []
    for labels[0] in (-1, 0, 1):
        rows.append([values[0] for values in label_values(graph, labels).values()])
    np.testing.assert_array_equal(rows[0], rows[1])
    np.testing.assert_array_equal(rows[0], rows[2])


def test_labels_along_a_path():
    graph = graph_of([*zip("abcdefghijk", "bcdefghijkl", strict=True)], labels={"a": 1, "e": 0})
    values = label_values(graph, graph.labels)
    assert values.keys() == label_features.COLUMNS.keys()
    b, c = ({name: column[node] for name, column in values.items()} for node in (1, 2))
    assert (b["illicit_payers"], b["illicit_payees"], b["illicit_share_payers"]) == (1, 0, 0.5)
    assert (b["hops_to_illicit"], b["hops_to_licit"]) == (1, 3)
    assert (c["labels_two_hops"], c["illicit_share_two_hops"]) == (2, 1 / 3)
    assert np.isnan(values["illicit_share_within_6"])[-2:].tolist() == [False, True]
