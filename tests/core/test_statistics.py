import json
from dataclasses import asdict

import networkx as nx
import numpy as np
import pytest

from oddnodes.core.algorithms import statistics
from oddnodes.core.experiments.generators import generate
from oddnodes.core.experiments.options import GeneratorOptions
from tests.core.change.helpers import as_networkx, edge_rows
from tests.graphs import graph_of

SPARSE = generate(GeneratorOptions(kind="heavy_tailed", edges=450), np.random.default_rng(0))


def graph_statistics(graph):
    return asdict(statistics.graph_statistics(graph))


@pytest.mark.parametrize("directed", [True, False])
def test_a_disconnected_graph_equals_networkx(directed):
    graph = graph_of([*edge_rows(SPARSE), ("x", "y", 1)], isolated="z", directed=directed)
    found, oracle = graph_statistics(graph), as_networkx(graph)
    core = oracle.subgraph(max(nx.strongly_connected_components(oracle.to_directed()), key=len))
    assert found["density"] == pytest.approx(nx.density(oracle))
    assert found["mean_clustering"] == pytest.approx(nx.average_clustering(oracle.to_undirected()))
    assert found["mean_shortest_path"] == pytest.approx(nx.average_shortest_path_length(core))
    assert (found["diameter"], found["sampled"]) == (nx.diameter(core), False)
    strengths = np.array([strength for _, strength in oracle.degree(weight="weight")])
    expected = {"min": 0, "max": strengths.max(), "mean": strengths.mean(), "sd": strengths.std()}
    assert found["strength"] == pytest.approx(expected)


def test_sampled_paths_are_marked_and_close(monkeypatch):
    exact = graph_statistics(SPARSE)
    monkeypatch.setattr(statistics, "PATH_WORK", 0)
    sampled = graph_statistics(SPARSE)
    assert sampled["sampled"]
    assert sampled["mean_shortest_path"] == pytest.approx(exact["mean_shortest_path"], rel=0.1)


@pytest.mark.parametrize(
    "rows",
    [[], ["aa"], ["ab", "bc"], [("a", "b", 0), ("b", "c", 1e200)], edge_rows(SPARSE)],
)
def test_histograms_hold_every_value(rows):
    found = graph_statistics(graph_of(rows, isolated="z"))
    json.dumps(found, allow_nan=False)
    assert len(found["histograms"]) == 7
    for name, histogram in found["histograms"].items():
        total = found["edges" if name == "edge_weight" else "nodes"]
        assert sum(histogram["counts"]) + histogram["zeros"] == total
        assert len(histogram["edges"]) == len(histogram["counts"]) + 1
