import networkx as nx
import numpy as np
import pytest

from oddnodes.core.algorithms.communities import components, leiden, modularity
from tests.graphs import graph_of


def groups(graph, community):
    ids = np.array(graph.ids.tolist(), int)
    return [set(ids[community == number].tolist()) for number in range(community.max() + 1)]


def test_a_ring_of_cliques_falls_into_its_cliques():
    graph = graph_of(nx.ring_of_cliques(8, 6).edges)
    found = sorted(map(sorted, groups(graph, leiden(graph))))
    assert found == np.arange(48).reshape(8, 6).tolist()


def test_communities_are_connected_and_as_modular_as_networkx_finds():
    plain = nx.powerlaw_cluster_graph(1500, 3, 0.4, seed=1)
    graph = graph_of(plain.edges)
    found = groups(graph, leiden(graph))
    reached = nx.community.modularity(plain, found)
    louvain = nx.community.modularity(plain, nx.community.louvain_communities(plain, seed=0))
    assert reached > louvain - 0.015
    assert modularity(graph, leiden(graph)) == pytest.approx(reached)
    assert all(nx.is_connected(plain.subgraph(group)) for group in found)
    assert np.array_equal(leiden(graph), leiden(graph_of(list(plain.edges)[::-1])))


@pytest.mark.parametrize("method", [components, leiden])
def test_an_isolated_node_is_a_group_of_its_own(method):
    graph = graph_of([(1, 2), (4, 3), (5, 5)], isolated=[6])
    assert sorted(map(sorted, groups(graph, method(graph)))) == [[1, 2], [3, 4], [5], [6]]
