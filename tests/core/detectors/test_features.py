"""What each detector's features promise, whatever classifier reads them."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from oddnodes.core.algorithms import eigenvalues
from oddnodes.core.detectors.contract import Known, all_nodes
from oddnodes.core.detectors.fitted import Parameters, Tables
from oddnodes.core.detectors.oddball import egonets
from oddnodes.core.detectors.registry import DETECTORS, detector_class
from oddnodes.core.features import flow
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.transfers import Category
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.types import no_progress
from oddnodes.store.plain import from_plain, to_plain
from tests.graphs import graph_of

NAMES = ["fusion", "gloda", "dnoda", "cna", "oddball"]


def heavy_tailed(seed):
    """n0 has over 500 transfers, and so is one of Fusion's hubs."""
    random = np.random.default_rng(seed)
    ends = (random.random((2500, 2)) ** 3 * 400).astype(int)
    return [(f"n{a}", f"n{b}", random.lognormal(5), random.integers(90)) for a, b in ends]


def fitted(name, graph, supervised=False, **options):
    options = DETECTORS[name].options(**options)
    return detector_class(name).fit(graph, options, supervised, 0, no_progress)


class Scored:
    """A detector that was fitted on one graph and stored, with the tables of another."""

    def __init__(self, name, graph):
        detector, _ = fitted(name, graph_of(heavy_tailed(0)), name == "fusion")
        stored = from_plain(Parameters, to_plain(detector.parameters))
        self.detector, self.graph = type(detector)(detector.options, stored), graph
        self.known = Known(graph.labels, 0)
        self.features = self.detector.transform(graph, no_progress)
        tables = self.detector.tabulate(self.features, [self.known], Tables())
        self.tables = from_plain(Tables, to_plain(tables))

    def live(self, edges, ids):
        overlay = Overlay([NewEdge(*edge) for edge in edges])
        features, nodes = self.detector.transform_live(self.graph, self.tables, overlay, ids)
        return features.rows(nodes, self.known), features.reached(nodes)


@pytest.fixture(scope="module", params=NAMES)
def scored(request):
    labels = {f"n{node}": node % 2 for node in range(0, 400, 3)}
    return Scored(request.param, graph_of(heavy_tailed(1), labels=labels))


def test_an_edge_between_strangers_reaches_nobody_else(scored):
    rows, reached = scored.live([("x", "y", 5.0, 1.0)], ["x", *scored.graph.ids.tolist()])
    assert reached.nonzero()[0].tolist() == [0]
    stored = scored.features.rows(all_nodes(scored.graph), scored.known)
    np.testing.assert_allclose(rows[1:], stored, rtol=1e-5, atol=1e-9)


EDGES = [("n0", "new", 9e5, 50), ("new", "n90", 8e5, 51), ("n1", "n200", 7, 9), ("n3", "n77", 7, 9)]


def test_a_row_that_changes_counts_as_reached(scored):
    rows, reached = scored.live(EDGES[1:2], scored.graph.ids.tolist())
    stored = scored.features.rows(all_nodes(scored.graph), scored.known)
    changed = ~np.isclose(rows, stored, rtol=1e-5, equal_nan=True).all(axis=1)
    assert changed.any()
    assert reached[changed].all()


def test_a_row_does_not_depend_on_who_else_is_asked_for(scored):
    asked = ["new", "n0", "n1", "n2", "n5", "n30", "n90", "n150"]
    among_all, _ = scored.live(EDGES, asked + scored.graph.ids.tolist())
    alone = np.vstack([scored.live(EDGES, [node])[0] for node in asked])
    np.testing.assert_allclose(alone, among_all[: len(asked)], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", ["fusion", "dnoda"])
def test_a_column_added_in_the_middle_of_a_group_changes_no_stored_model(name, monkeypatch):
    graph = graph_of(heavy_tailed(1), labels={"n1": 1, "n2": 0})
    before = Scored(name, graph)
    expected = before.features.rows(all_nodes(graph), before.known), before.live(EDGES, ["new"])[0]

    added, measure = Column("{side}_double", "twice the total", "flow", shared=True), flow.flow

    def with_added(book, side):
        values = measure(book, side)
        return {f"{side}_double": 2 * values[f"{side}_total"]} | values

    monkeypatch.setattr(flow, "AMOUNTS", [*flow.AMOUNTS[:2], added, *flow.AMOUNTS[2:]])
    monkeypatch.setattr(flow, "flow", with_added)
    assert "in_double" in fitted(name, replace(graph))[0].feature_names

    stored = from_plain(Parameters, to_plain(before.detector.parameters))
    before.detector = type(before.detector)(before.detector.options, stored)
    features = before.detector.transform(replace(graph), no_progress)
    np.testing.assert_array_equal(features.rows(all_nodes(graph), before.known), expected[0])
    np.testing.assert_array_equal(before.live(EDGES, ["new"])[0], expected[1])


def test_an_unrelated_transfer_changes_no_community_and_no_training_row():
    labels = {f"n{node}": int(node % 7 == 0) for node in range(0, 400, 2)}
    found = []
    for extra in ([], [("a", "b", 5, 5)]):
        graph = graph_of(heavy_tailed(0) + extra, labels=labels)
        detector, features = fitted("fusion", graph, True)
        nodes = np.flatnonzero(graph.labels >= 0).astype(np.int32)
        rows, _ = features.training_inputs(nodes, graph.labels[nodes], Known(graph.labels, -1), 0)
        found.append(rows)
    is_iterated = np.array(["pagerank" in name for name in detector.feature_names])
    np.testing.assert_array_equal(*(rows[:, ~is_iterated] for rows in found))
    np.testing.assert_allclose(*(rows[:, is_iterated] for rows in found), rtol=1e-4, atol=1e-3)


def stars():
    return graph_of(
        (f"p{shop}_{at}", f"shop{shop}", 100) for shop in range(9) for at in range(shop)
    )


def test_bare_stars_rank_by_their_payers_and_not_by_rounding():
    graph = stars()
    detector, features = fitted("fusion", graph)
    shops = np.array([graph.ids.find(f"shop{shop}") for shop in range(1, 9)], np.int32)
    assert (np.diff(features.predict(shops)) > 0).all()
    residual = detector.feature_names.index("density_residual")
    assert not features.contributions(all_nodes(graph))[:, residual].any()
    assert not fitted("oddball", graph, law="density")[1].predict(all_nodes(graph)).any()


def test_equal_members_of_a_community_are_no_distance_apart():
    features = {node: [0.1 * (1 + node // 7), 0.7 / (1 + node // 7)] for node in range(70)}
    graph = graph_of(nx.caveman_graph(10, 7).edges, features=features)
    assert not fitted("cna", graph)[1].predict(all_nodes(graph)).any()


def test_a_person_with_a_shops_payers_outranks_the_shops():
    payers = {f"shop{shop}": 30 + shop for shop in range(25)} | {"mule": 20}
    graph = graph_of(
        (f"{name}_{at}", name) for name, count in payers.items() for at in range(count)
    )
    is_shop = np.array([name in payers and name != "mule" for name in graph.ids.tolist()], np.int32)
    segment = Category("segment", ["person", "shop"], is_shop)
    as_feature = {"feature_names": ["segment"], "categories": {"segment": segment.values}}
    segmented = replace(graph, segment=segment, features=1.0 * is_shop[:, None], **as_feature)
    for each, first in ((graph, "shop24"), (segmented, "mule")):
        detector, features = fitted("fusion", each)
        scores = features.predict(all_nodes(each))
        assert each.ids[scores.argmax()] == first
    shares = features.contributions(all_nodes(segmented))
    assert not shares[:, detector.feature_names.index("feature:segment=shop")].any()
    tables = detector.tabulate(features, [], Tables())
    live, nodes = detector.transform_live(segmented, tables, Overlay(), ["shop24", "mule"])
    assert (
        live.predict(nodes).tolist() == scores[[graph.ids.find("shop24"), scores.argmax()]].tolist()
    )


def test_a_live_edge_in_a_clique_solves_only_the_egonets_of_the_call(monkeypatch):
    graph = graph_of((a, b, 1 + a) for a, b in nx.complete_graph(30).edges)
    detector, features = fitted("oddball", graph)
    solved = []

    def counted(graph, nodes):
        solved.extend(nodes)
        return eigenvalues.egonet_eigenvalue(graph, nodes)

    monkeypatch.setattr(egonets, "egonet_eigenvalue", counted)
    tables = detector.tabulate(features, [], Tables())
    detector.transform_live(graph, tables, Overlay([NewEdge("1", "2", 5.0)]), ["1"])
    assert len(solved) == 2
