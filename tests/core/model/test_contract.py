"""What every detector of whole graphs promises."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from oddnodes.core.model.families import FAMILIES
from oddnodes.core.model.live import LiveScoring
from oddnodes.core.model.scoring import score_graph
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.store.plain import from_plain, to_plain
from tests.core.model.samples import fit, live, payments, payments_graph
from tests.graphs import graph_of

FAMILY_MEMBERS = [name for name, family in FAMILIES.items() if family == FAMILIES["fusion"]]
OVERLAY = Overlay([NewEdge("n1", "new", 950.0, 50.0), NewEdge("new", "n200", 900.0, 51.0)])
CASES = {
    "bare": ({"labels": False}, {}),
    "labelled": ({}, {"evaluation": {"kind": "cross_validation", "folds": 2}}),
    "features": ({"features": True, "labels": False}, {}),
    "classic": ({"features": True}, {"preset": "classic"}),
}


@pytest.fixture(
    scope="module", params=[(name, case) for name in FAMILY_MEMBERS for case in CASES], ids="-".join
)
def case(request):
    detector, name = request.param
    parts, recipe = CASES[name]
    graph = payments_graph(**parts)
    fitted = fit(graph, detector, **recipe)
    # As when it is stored, the model shares nothing with the graph that it was fitted on.
    stored = {name: reloaded(getattr(fitted, name)) for name in ("model", "scores", "tables")}
    return replace(fitted, **stored), replace(graph), (detector, parts, recipe)


def reloaded(value):
    return from_plain(type(value), pickle.loads(pickle.dumps(to_plain(value))))


def leaves(value):
    if isinstance(value, dict):
        assert all(type(key) is str for key in value)
        value = list(value.values())
    is_list = type(value) in (list, tuple)
    return [leaf for part in value for leaf in leaves(part)] if is_list else [value]


def test_a_model_is_stored_as_plain_data_and_its_summary_as_strict_json(case):
    fitted, _, _ = case
    simple = {str, int, float, bool, type(None)}
    stored = [to_plain(part) for part in (fitted.model, fitted.scores, fitted.tables)]
    assert {type(leaf) for leaf in leaves(stored)} <= simple | {np.ndarray}
    assert {type(leaf) for leaf in leaves(to_plain(fitted.summary))} <= simple
    json.dumps(to_plain(fitted.summary), allow_nan=False)
    assert np.isfinite(fitted.scores.table.score).all()


def test_shuffled_rows_give_the_same_scores(case):
    fitted, _, (detector, parts, recipe) = case
    rows, features, labels = payments()
    shuffled = graph_of(
        [rows[place] for place in np.random.default_rng(1).permutation(len(rows))],
        features=features if parts.get("features") else None,
        labels=labels if parts.get("labels", True) else None,
    )
    again = fit(shuffled, detector, **recipe)
    assert np.array_equal(again.scores.table.score, fitted.scores.table.score)


def test_a_scoring_of_the_fitted_graph_answers_as_the_model_does_whatever_its_labels(case):
    fitted, graph, _ = case
    flipped = replace(graph, labels=np.where(graph.labels < 0, 0, 1 - graph.labels).astype(np.int8))
    scored = score_graph(fitted.model, flipped)
    assert scored.scores.table.score == pytest.approx(fitted.scores.table.score, abs=1e-6)
    assert scored.summary.drift.score_psi < 1e-3 and scored.summary.drift.verdict == "stable"
    json.dumps(to_plain(scored.summary), allow_nan=False)
    wanted = [row["score"] for row in live(fitted, graph).score(["new", "n1"], OVERLAY).rows]
    for tables in (scored.tables, None):
        rows = (
            LiveScoring(fitted.model, flipped, scored.scores, tables)
            .score(["new", "n1"], OVERLAY)
            .rows
        )
        assert [row["score"] for row in rows] == pytest.approx(wanted, abs=1e-6)


def test_the_contributions_add_up_to_the_stored_score(case):
    """`other` is a remainder, so it is checked against the columns that no reason speaks for."""
    fitted, graph, _ = case
    scoring, nodes = live(fitted, graph), fitted.scores.table.order[[0, 1, 40, 200]]
    ids = graph.ids.take(nodes)
    columns, rows = scoring.explain(ids, Overlay()), scoring.score(ids, None, True).rows
    # A percentile moves in steps, and rounding can cross one.
    slack = 2e-3 if "members" in rows[0] else 1e-6
    assert columns.raw == pytest.approx(fitted.scores.raw[nodes], abs=slack)
    for row, looked_up, parts in zip(
        rows, scoring.score(ids).rows, columns.contributions, strict=True
    ):
        assert looked_up.items() <= row.items()
        shown = [reason.contribution for reason in row["reasons"]]
        assert row["other"] == pytest.approx(parts.sum() - sum(shown), abs=slack)
        assert np.abs(shown).sum() + abs(row["other"]) <= np.abs(parts).sum() + slack
    assert any(reason.contribution > 0 for reason in rows[0]["reasons"])


def test_a_node_scores_the_same_alone_as_among_others(case):
    fitted, graph, _ = case
    scoring = live(fitted, graph)
    rows, unknown = scoring.score(["new", "nobody", "n1", "n77", *graph.ids.tolist()], OVERLAY)
    assert unknown == ["nobody"]
    for row in rows[:3]:
        assert scoring.score([row["node"]], OVERLAY).rows[0]["score"] == pytest.approx(row["score"])


def test_a_transfer_between_strangers_leaves_every_stored_row(case):
    fitted, graph, _ = case
    scoring, ids = live(fitted, graph), graph.ids.tolist()
    between_strangers = Overlay([NewEdge("x", "y", 950.0, 50.0)])
    assert scoring.score(ids, between_strangers) == fitted.scores.look_up(ids)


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
@pytest.mark.parametrize("detector", FAMILY_MEMBERS)
def test_odd_graphs_get_finite_scores(detector, preset, shape):
    graph = ODD_GRAPHS[shape]()
    fitted = fit(graph, detector, preset=preset, evaluation={"kind": "none"})
    assert np.isfinite(fitted.scores.table.score).all()
    rows, _ = live(fitted, graph).score(["a", "z"], Overlay([NewEdge("z", "a")]), True)
    json.dumps([fitted.summary, rows], allow_nan=False, default=vars)
