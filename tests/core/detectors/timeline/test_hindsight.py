from itertools import product

import networkx as nx
import numpy as np
import pytest

from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.hindsight import count_loops, pair_sizes, web_loops
from tests.core.detectors.timeline.samples import QUICK, graph_of


def test_loops_are_the_cycles_of_four():
    graph = nx.gnp_random_graph(15, 0.3, seed=0)
    cycles = [cycle for cycle in nx.simple_cycles(graph, length_bound=4) if len(cycle) == 4]
    found = count_loops(*np.array(graph.edges).T, 15)
    assert found.tolist() == np.bincount(np.ravel(cycles), minlength=15).tolist()


@pytest.mark.parametrize(
    ("days", "repeats", "loops"), [(0, 1, 3), (0, 3, 0), (40, 1, 0)], ids=["web", "habit", "slow"]
)
def test_a_web_is_brief_and_quick(days, repeats, loops):
    layers = [(*pair, 1, days * at) for at, pair in enumerate(product("ab", "xyz"))] * repeats
    graph = graph_of(*layers, *[("p", "", 1, 0)] * 300)
    source = GraphFeed.of(graph, Encoding.of(graph, QUICK))
    transfers = source.feed.transfers
    log_odds, age = np.where(transfers.target < 0, -9.0, 0), transfers.time[-1] - transfers.time
    sizes, pairs = pair_sizes(transfers, graph.node_count)
    found = web_loops(transfers, log_odds, (age / 86_400).__getitem__, sizes, pairs, half_life=90)
    assert found[source.account[graph.ids.find("a")]] == loops
