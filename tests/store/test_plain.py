import pickle

from oddnodes.core.graph.index import Graph
from oddnodes.store.plain import from_plain, to_plain
from tests.graphs import graph_of


def test_a_typed_object_comes_back_from_data_that_names_no_class():
    plain = to_plain(graph_of([("a", "b", 5, 2), ("b", "c", 7, 1)]))
    assert b"oddnodes" not in pickle.dumps(plain)
    graph = from_plain(Graph, plain)
    assert graph.ids.tolist() == ["a", "b", "c"]
    assert graph.transfers.time_order().tolist() == [1, 0]
