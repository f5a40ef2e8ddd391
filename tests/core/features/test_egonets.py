import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.algorithms.egonets import (
    egonet_edges,
    egonet_weight,
    neighbour_counts,
    triangles,
)
from oddnodes.core.algorithms.eigenvalues import egonet_eigenvalue
from tests.graphs import graph_of

MEASURES = (neighbour_counts, egonet_edges, egonet_weight)


def egonet(graph, node):
    nodes = np.array([graph.ids.find(str(node))], np.int32)
    return [*(measure(graph)[nodes[0]] for measure in MEASURES), *egonet_eigenvalue(graph, nodes)]


def test_a_star_a_clique_and_one_edge():
    assert egonet(graph_of(nx.star_graph(9).edges), 0) == pytest.approx([9, 9, 9, 3])
    assert egonet(graph_of(nx.complete_graph(6).edges), 0) == pytest.approx([5, 15, 15, 5])
    assert egonet(graph_of([("a", "b", 7)], isolated="c"), "b") == [1, 1, 7, 7]
    assert egonet(graph_of([("a", "b", 7)], isolated="c"), "c") == [0, 0, 0, 0]


def test_a_self_loop_leaves_a_triangle_unchanged():
    assert egonet(graph_of(["ab", "bc", "ca", "aa"]), "a") == pytest.approx([2, 3, 3, 2])


@given(
    st.lists(
        st.tuples(st.integers(0, 11), st.integers(0, 11), st.sampled_from([0, 1, 2.5, 1e3, 1e7])),
        min_size=20,
        max_size=70,
    )
)
def test_every_measure_equals_networkx(rows):
    graph, plain = graph_of(rows), nx.Graph()
    for source, target, amount in rows:
        if source != target:
            before = plain.get_edge_data(source, target, {"weight": 0})["weight"]
            plain.add_edge(source, target, weight=before + amount)
    for node in plain:
        ego = nx.ego_graph(plain, node)
        largest = np.linalg.eigvalsh(nx.to_numpy_array(ego))[-1]
        wanted = [len(ego) - 1, ego.size(), ego.size("weight"), largest]
        assert egonet(graph, node) == pytest.approx(wanted, rel=1e-6)


def test_a_graph_that_is_shared_among_threads():
    plain = nx.powerlaw_cluster_graph(6000, 10, 0.5, seed=0)
    graph, wanted = graph_of(plain.edges), nx.triangles(plain)
    assert triangles(graph).tolist() == [wanted[int(node)] for node in graph.ids.tolist()]
    assert np.array_equal(egonet_weight(graph), egonet_edges(graph))
