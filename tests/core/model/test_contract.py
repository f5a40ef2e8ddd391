"""What every detector in the registry promises."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from oddnodes.core.detectors.registry import DETECTORS
from oddnodes.core.model.live import LiveModel
from oddnodes.core.model.scoring import score_graph
from oddnodes.core.patch.overlay import NewEdge, Overlay
from tests.core.model.samples import fit, payments, payments_graph
from tests.graphs import graph_of

CASES = {
    "bare": ({"labels": False}, {}),
    "labelled": ({}, {"evaluation": {"kind": "cross_validation", "folds": 2}}),
    "features": ({"features": True, "labels": False}, {}),
    "classic": ({"features": True}, {"preset": "classic"}),
}


@pytest.fixture(
    scope="module", params=[(name, case) for name in DETECTORS for case in CASES], ids="-".join
)
def fitted(request):
    detector, case = request.param
    parts, recipe = CASES[case]
    graph = payments_graph(**parts)
    # As when it is stored, the model shares nothing with the graph that it was fitted on.
    model = pickle.loads(pickle.dumps(fit(graph, detector, **recipe)))
    return model, replace(graph), (detector, parts, recipe)


def leaves(value):
    if isinstance(value, dict):
        assert all(type(key) is str for key in value)
        value = list(value.values())
    return [leaf for part in value for leaf in leaves(part)] if type(value) is list else [value]


def test_a_model_is_plain_and_its_summary_strict_json(fitted):
    model, _, _ = fitted
    simple = {str, int, float, bool, type(None)}
    assert {type(leaf) for leaf in leaves(model)} <= simple | {np.ndarray}
    assert {type(leaf) for leaf in leaves(model["summary"])} <= simple
    json.dumps(model["summary"], allow_nan=False)
    assert np.isfinite(model["table"]["score"]).all()


def test_shuffled_rows_give_the_same_scores(fitted):
    model, _, (detector, parts, recipe) = fitted
    rows, features, labels = payments()
    shuffled = graph_of(
        [rows[place] for place in np.random.default_rng(1).permutation(len(rows))],
        features=features if parts.get("features") else None,
        labels=labels if parts.get("labels", True) else None,
    )
    again = fit(shuffled, detector, **recipe)
    assert np.array_equal(again["table"]["score"], model["table"]["score"])


def test_scoring_the_fitted_graph_gives_its_scores_whatever_its_labels(fitted):
    model, graph, _ = fitted
    flipped = replace(graph, labels=np.where(graph.labels < 0, 0, 1 - graph.labels).astype(np.int8))
    scoring = score_graph(model, flipped)
    assert scoring["table"]["score"] == pytest.approx(model["table"]["score"], abs=1e-6)
    assert scoring["summary"]["drift"]["score_psi"] < 1e-3
    json.dumps(scoring["summary"], allow_nan=False)


def test_reasons_add_up_to_the_stored_score(fitted):
    model, graph, _ = fitted
    live, ids = LiveModel(model, graph), graph.ids.take(model["table"]["order"][[0, 1, 40, 200]])
    rows, _ = live.score(ids, None, True)
    json.dumps(rows, allow_nan=False)
    for row, looked_up in zip(rows, live.score(ids)[0], strict=True):
        assert looked_up.items() <= row.items()
        shown = sum(reason["contribution"] for reason in row["reasons"])
        assert row["baseline"] + row["other"] + shown == pytest.approx(row["raw_score"])
    assert rows[0]["reasons"][0]["contribution"] > 0
    assert "typical is" in rows[0]["reasons"][0]["text"]


def test_the_remainder_is_only_the_reasons_that_are_not_shown(fitted, monkeypatch):
    model, graph, _ = fitted
    monkeypatch.setattr("oddnodes.core.model.reasons.MOST_REASONS", 10_000)
    ids = graph.ids.take(model["table"]["order"][[0, 150]])
    for row in LiveModel(model, graph).score(ids, None, True)[0]:
        # A percentile moves in steps, and rounding can cross one.
        assert abs(row["other"]) < (2e-3 if "members" in row else 1e-6)


def test_a_node_scores_the_same_alone_as_among_others(fitted):
    model, graph, _ = fitted
    live = LiveModel(model, graph)
    overlay = Overlay([NewEdge("n1", "new", 950.0, 50.0), NewEdge("new", "n200", 900.0, 51.0)])
    rows, unknown = live.score(["new", "nobody", "n1", "n77", *graph.ids.tolist()], overlay)
    assert unknown == ["nobody"]
    for row in rows[:3]:
        assert live.score([row["node"]], overlay)[0][0]["score"] == pytest.approx(row["score"])


ODD_GRAPHS = {
    "one self-loop": lambda: graph_of(["aa"]),
    "one edge": lambda: graph_of(["ab"], isolated="c", directed=False),
    "zero amounts": lambda: graph_of([("a", "b", 0, 1), ("b", "c", 0, np.nan)]),
    "extreme amounts": lambda: graph_of([("a", "b", 1e200), ("b", "c", 1e-200), ("c", "a", 1)]),
    "blank features": lambda: graph_of(
        ["ab", "bc"],
        features={"a": [np.nan, 1, np.inf], "b": [np.nan, 1, 1e300], "d": [np.nan, 1, 0]},
    ),
    "two labels": lambda: graph_of(["ab", "bc", "cd"], labels={"a": 1, "c": 0}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", ODD_GRAPHS)
@pytest.mark.parametrize("preset", [None, "classic"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_odd_graphs_get_finite_scores(detector, preset, shape):
    graph = ODD_GRAPHS[shape]()
    model = fit(graph, detector, preset=preset, evaluation={"kind": "none"})
    assert np.isfinite(model["table"]["score"]).all()
    rows, _ = LiveModel(model, graph).score(["a", "z"], Overlay([NewEdge("z", "a")]), True)
    json.dumps([model["summary"], rows], allow_nan=False)
