import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.algorithms.egonets import egonet_weight
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.features.neighbourhoods import summarise
from oddnodes.core.patch.building import cut_patch
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.errors import InvalidInputError
from tests.graphs import graph_of

ALL_GROUPS = ("structure", "flow", "timing", "motifs")


def random_rows(random, count, nodes):
    # Squaring skews the degrees, so that some accounts are too busy for motifs to pass through.
    ends = (random.random((count, 2)) ** 2 * nodes).astype(int)
    return [
        (f"n{a}", f"n{b}", float(random.integers(90, 130)), float(random.integers(50)))
        for a, b in ends
    ]


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([20, 150, 900]))
def test_fresh_nodes_have_the_values_of_the_enlarged_graph(seed, directed, size):
    random = np.random.default_rng(seed)
    rows, added = random_rows(random, size, 150), random_rows(random, 8, 200)
    rows += [(None, b, *rest) for _, b, *rest in random_rows(random, 60, 150)]
    rows += [(a, None, np.nan, time) for a, _, _, time in random_rows(random, 30, 150)]
    rows += [(*rows[1][:2], *rest) for _, _, *rest in random_rows(random, 300, 2)]
    graph, whole = graph_of(rows, directed=directed), graph_of(rows + added, directed=directed)
    asked = [rows[0][0], added[0][1], "nobody"]
    patch = cut_patch(graph, Overlay([NewEdge(*row) for row in added]), asked, paths=True)

    assert patch.graph.ids.tolist() == sorted(patch.graph.ids.tolist())
    assert patch.graph.ids.take(patch.asked[:2]) == asked[:2]
    assert patch.asked[2] == -1
    assert patch.stored.tolist() == [graph.ids.find(name) for name in patch.graph.ids.tolist()]
    same = np.array([whole.ids.find(name) for name in patch.graph.ids.take(patch.fresh)])
    local = LocalColumns.fit(graph, ALL_GROUPS)
    np.testing.assert_allclose(
        local.transform(patch.graph, patch.fresh), local.transform(whole, same)
    )
    np.testing.assert_allclose(egonet_weight(patch.graph)[patch.fresh], egonet_weight(whole)[same])


def test_a_long_pair_between_neighbours_keeps_its_weight():
    rows = [("a", "b", 1), ("a", "c", 2)] + [("b", "c", size) for size in range(100)]
    patch = cut_patch(graph_of(rows), Overlay(), ["a"])
    assert len(patch.graph.amount) < 20
    assert egonet_weight(patch.graph)[patch.asked] == pytest.approx(3 + sum(range(100)))


def test_a_hub_is_sampled_and_keeps_its_stored_row():
    graph = graph_of([(f"leaf{i}", "hub") for i in range(5000)])
    overlay = Overlay([NewEdge("new", "hub")])
    assert cut_patch(graph, overlay, ["new"]).graph.node_count == 2

    patch = cut_patch(graph, overlay, ["hub", "new"], hub_sample=128)
    assert 100 < patch.graph.node_count < 600
    local = LocalColumns.fit(graph)
    table = patch.lay(local.transform(graph), local.transform(patch.graph, patch.fresh))
    assert table[patch.asked, 0].tolist() == [5000, 1]


def test_a_node_that_the_overlay_changes_much_is_no_hub():
    graph = graph_of([(f"leaf{i}", "hub") for i in range(50)])
    few, many = (Overlay([NewEdge(f"new{i}", "hub") for i in range(n)]) for n in (1, 5))
    assert cut_patch(graph, few, ["hub"], hub_rows=10).hub.any()
    assert not cut_patch(graph, many, ["hub"], hub_rows=10).hub.any()


@pytest.fixture
def with_features():
    graph = graph_of([("a", "b")], features={"a": [1, 0], "b": [3, 1]})
    return dataclasses.replace(graph, categories={"f1": ["shop", "trust"]})


def test_features_are_laid_over_the_stored_ones(with_features):
    overlay = Overlay([NewEdge("c", "a")], {"a": {"f1": "trust"}, "c": [7, "bank"], "d": {"f0": 2}})
    patch = cut_patch(with_features, overlay, ["a"])
    np.testing.assert_equal(patch.graph.features, [[1, 1], [3, 1], [7, 2], [2, np.nan]])
    assert summarise(patch.graph, patch.graph.features, patch.asked).mean[0, 0] == 5
    assert with_features.features[0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("features", "message"),
    [([1], "has 1 values"), ({"age": 1}, "'age'"), ({"f0": "many"}, "'many' for 'f0'")],
)
def test_unusable_features_are_named(with_features, features, message):
    with pytest.raises(InvalidInputError, match=message):
        cut_patch(with_features, Overlay(features={"a": features}), ["a"])


def test_only_unknown_ids_give_an_empty_patch(with_features):
    patch = cut_patch(with_features, Overlay(), ["nobody"], paths=True)
    assert (patch.graph.node_count, patch.asked.tolist()) == (0, [-1])
