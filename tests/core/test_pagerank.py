import networkx as nx
import pytest

from oddnodes.core.algorithms.pagerank import pagerank
from tests.core.change.helpers import as_networkx
from tests.graphs import graph_of

ROWS = [("a", "b", 5), ("a", "c", 1), ("b", "c", 2), ("c", "a", 9), ("c", "d", 3)]


@pytest.mark.parametrize("directed", [True, False])
def test_equals_networkx(directed):
    graph = graph_of(ROWS, isolated=["e"], directed=directed)
    expected = nx.pagerank(as_networkx(graph), tol=1e-13, max_iter=1000)
    assert pagerank(graph) == pytest.approx([expected[node] for node in "abcde"], abs=1e-9)


def test_self_loops_and_zero_weights_are_no_edges():
    padded = graph_of([*ROWS, ("a", "a", 100), ("d", "b", 0)])
    assert pagerank(padded) == pytest.approx(pagerank(graph_of(ROWS)))


def test_without_edges_all_are_equal():
    assert pagerank(graph_of([], isolated="ab")).tolist() == [0.5, 0.5]
