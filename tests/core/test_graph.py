import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.store.plain import to_plain
from tests.graphs import graph_of

ends = st.integers(0, 5)
rows = st.lists(
    st.tuples(ends, ends, st.integers(0, 9), st.sampled_from([1, 2, 3, np.nan])),
    min_size=1,
    max_size=80,
)


def test_repeated_payments_add_up():
    graph = graph_of([("a", "b", 100), ("b", "a", 1), ("a", "b", 5)])
    assert graph.weight.tolist() == [105, 1]
    assert graph.count.tolist() == [2, 1]


def test_an_undirected_graph_holds_each_pair_once():
    graph = graph_of([("b", "a", 1), ("a", "b", 2)], directed=False)
    assert (graph.source.tolist(), graph.target.tolist(), graph.weight.tolist()) == ([0], [1], [3])


@given(rows, st.randoms())
def test_row_order_changes_nothing(transfers, random):
    shuffled = random.sample(transfers, len(transfers))
    first, second = (to_plain(graph_of(each)) for each in (transfers, shuffled))
    for in_order_of_arrival in ("transfers", "row_transfer"):
        del first[in_order_of_arrival], second[in_order_of_arrival]
    np.testing.assert_equal(first, second)


@given(rows)
def test_neighbours_match_networkx(transfers):
    graph = graph_of(transfers)
    oracle = nx.MultiGraph()
    oracle.add_weighted_edges_from((str(s), str(t), amount) for s, t, amount, _ in transfers)
    start, node, weight = neighbours(graph)
    for centre, name in enumerate(graph.ids.tolist()):
        span = slice(start[centre], start[centre + 1])
        assert list(zip(graph.ids.take(node[span]), weight[span], strict=True)) == sorted(
            (other, sum(edge["weight"] for edge in edges.values()))
            for other, edges in oracle[name].items()
            if other != name
        )


@given(st.sets(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1)))
def test_every_id_is_found_at_its_place(names):
    ids = NodeIds.from_sorted(sorted(names))
    assert ids.tolist() == sorted(names)
    assert [ids.find(name) for name in sorted(names)] == list(range(len(names)))
    assert ids.find("") == -1


def test_each_row_of_the_index_leads_to_its_transfer():
    source, target = np.array([1, 0, NO_NODE, 0, 0]), np.array([0, 1, 1, 1, NO_NODE])
    amount, time = np.array([-5, 7, 9, np.nan, 3]), np.array([4.0, 3, 2, 1, 0])
    graph = build_graph(NodeIds.from_sorted("ab"), source, target, amount, time)
    assert graph.transfers.ids.take(graph.row_transfer) == ["row-4", "row-2", "row-1"]
    assert graph.amount.tolist() == [0, 7, 5]
    assert graph.one_ended.tolist() == [2, 4]
