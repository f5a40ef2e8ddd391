"""GLODA, DNODA, CNA and Hybrid against plain NetworkX and scikit-learn."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.preprocessing import scale

from benchmarks.classic_loops import as_networkx, classic_scores
from oddnodes.core.detectors.registry import SNAPSHOT_DETECTORS
from tests.core.model.samples import fit, live, payments, top
from tests.graphs import graph_of, public_data


def groups(plain):
    component = {node: part for part in map(list, nx.connected_components(plain)) for node in part}
    nodes = range(len(plain))
    return {
        "dnoda": [list(set(plain[node]) - {node}) for node in nodes],
        "cna": [component[node] for node in nodes],
    }


@pytest.fixture(scope="module")
def scattered():
    rows, features, labels = payments()
    return graph_of(
        [*rows[150:400], rows[200], ("n5", "n5", 1, 1)], features=features, labels=labels
    )


@pytest.fixture(scope="module")
def elliptic():
    def read(name, **options):
        return np.loadtxt(
            public_data(f"elliptic_step30/elliptic_txs_{name}.csv"), delimiter=",", **options
        )

    classes = read("classes", dtype=str, skiprows=1)
    return graph_of(
        read("edgelist", dtype=str, skiprows=1),
        features={int(row[0]): row[1:] for row in read("features")},
        labels={node: int(label == "1") for node, label in classes if label != "unknown"},
    )


@pytest.mark.parametrize("data", ["scattered", "elliptic"])
def test_classic_equals_the_published_recipe(data, request):
    graph = request.getfixturevalue(data)
    tables = {
        name: fit(graph, name, preset="classic").scores.table for name in ("gloda", "dnoda", "cna")
    }
    for merge in ("mean", "max"):
        hybrid = fit(graph, "hybrid", preset="classic", options={"aggregate": merge})
        tables[f"hybrid {merge}"] = hybrid.scores.table
    train = (graph.labels >= 0) & (tables["gloda"].columns["fold"] < 0)
    assert train.sum() == pytest.approx(0.8 * np.sum(graph.labels >= 0), abs=1)
    wanted = classic_scores(as_networkx(graph), graph.features, graph.labels, train)
    for name, table in tables.items():
        assert table.score == pytest.approx(wanted[name], abs=1e-6), name


@pytest.mark.parametrize(
    ("detector", "options", "published"),
    [
        ("gloda", {}, 0.85),
        ("dnoda", {}, 0.84),
        ("cna", {}, 0.73),
        ("hybrid", {}, 0.88),
        ("hybrid", {"aggregate": "max"}, 0.73),
    ],
)
def test_classic_reaches_the_published_areas(elliptic, detector, options, published):
    fits = (
        fit(elliptic, detector, preset="classic", options=options, seed=seed) for seed in range(20)
    )
    areas = [model.summary.metrics.pr_auc for model in fits]
    assert np.mean(areas) == pytest.approx(published, abs=0.05)


def test_distances_without_labels(scattered):
    x, members = scale(scattered.features), groups(as_networkx(scattered))
    gaps = {
        name: [np.linalg.norm(x[v] - x[group], axis=1) for v, group in enumerate(members[name])]
        for name in members
    }
    dnoda = fit(scattered, "dnoda", options={"classifier": "none"}).scores.table.score
    assert dnoda == pytest.approx([gap.mean() if len(gap) else 0 for gap in gaps["dnoda"]])
    options = {"classifier": "none", "communities": "components"}
    cna = fit(scattered, "cna", options=options).scores.table.score
    assert cna == pytest.approx([np.sqrt(np.mean(gap**2)) for gap in gaps["cna"]])


def test_a_hybrid_with_oddball_merges_percentiles(scattered):
    members = ["gloda", "oddball"]
    shares = [(rankdata(fit(scattered, name).scores.raw) - 0.5) / 300 for name in members]
    hybrid = fit(scattered, "hybrid", options={"members": members})
    assert hybrid.scores.table.score == pytest.approx(np.mean(shares, axis=0))


@pytest.mark.parametrize("pca", [None, 0.8])
@pytest.mark.parametrize("detector", ["gloda", "dnoda", "cna", "hybrid"])
def test_one_far_point_among_identical_ones_is_first_for_its_own_column(detector, pca):
    features = dict.fromkeys(range(200), (1, 2, 3)) | {77: (1, 90, 3)}
    graph = graph_of(nx.cycle_graph(200).edges, features=features)
    model = fit(graph, detector, options={"pca": pca})
    assert top(model, graph) == ["77"]
    reason = live(model, graph).score(["77"], None, True)[0][0]["reasons"][0]
    assert (reason.code.split(":")[1], reason.value) == ("f1", 90)


@pytest.fixture(scope="module", params=[nx.star_graph, nx.path_graph])
def long_graph(request):
    return graph_of(request.param(50_000).edges)


@pytest.mark.parametrize("detector", SNAPSHOT_DETECTORS)
def test_a_large_star_and_a_long_chain(long_graph, detector):
    scores = fit(long_graph, detector).scores.table.score
    assert np.isfinite(scores).all()
    if detector in ("gloda", "cna"):
        assert long_graph.ids[scores.argmax()] in ("0", "50000")
