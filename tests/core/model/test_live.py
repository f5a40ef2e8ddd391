from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from oddnodes.core.detectors import gloda
from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.features import flow
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.model.live import LiveScoring
from oddnodes.core.model.model import Model
from oddnodes.core.model.scoring import score_graph, scorer
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.errors import InvalidInputError
from oddnodes.store.plain import from_plain, to_plain
from tests.core.model.samples import fit, live, payments, payments_graph
from tests.graphs import graph_of


def live_and_whole(detector, *, features, labels=False, directed=True, width=4, **recipe):
    """Scores of new and old nodes under an overlay, and in the enlarged graph."""
    rows, values, known = payments()
    random = np.random.default_rng(5)
    new = [f"m{number}" for number in range(30)]
    added = [
        (
            *random.permutation([node, f"n{random.integers(300)}"]).tolist(),
            random.lognormal(5),
            99.0,
        )
        for node in new
        for _ in range(random.integers(1, 6))
    ]
    added += [("m0", "m1", 5.0, 1.0), ("n1", "n2", 70.0, 3.0), rows[0]]
    rows, added = ([row[:width] for row in part] for part in (rows, added))
    changed = (
        {node: random.normal(size=4).tolist() for node in [*new[1:], "n7"]} if features else {}
    )
    values, known = values if features else {}, known if labels else None
    graph = graph_of(rows, features=values, labels=known, directed=directed)
    enlarged = graph_of(rows + added, features=values | changed, directed=directed)
    fitted = fit(graph, detector, **recipe)
    asked = new + [f"n{number}" for number in range(0, 300, 3)]
    overlay = Overlay([NewEdge(*row) for row in added], changed)
    at_once = [row["score"] for row in live(fitted, graph).score(asked, overlay).rows]
    whole = score_graph(fitted.model, enlarged).scores.look_up(asked).rows
    return at_once, [row["score"] for row in whole]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    ("detector", "case"),
    [
        ("oddball", {}),
        ("oddball", {"options": {"lof": True}}),
        ("oddball", {"preset": "classic"}),
        ("oddball", {"preset": "classic", "width": 2}),
        ("gloda", {}),
        ("gloda", {"labels": True}),
        ("dnoda", {}),
        ("dnoda", {"labels": True}),
        ("dnoda", {"labels": True, "preset": "classic"}),
    ],
)
def test_an_overlay_equals_the_enlarged_graph(detector, case, directed):
    at_once, whole = live_and_whole(detector, features=True, directed=directed, **case)
    assert at_once == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("case", [{}, {"labels": True}, {"labels": True, "preset": "classic"}])
@pytest.mark.parametrize("detector", ["gloda", "dnoda", "cna", "hybrid"])
def test_other_cases_rank_like_the_enlarged_graph(detector, case):
    at_once, whole = live_and_whole(detector, features=False, **case)
    assert spearmanr(at_once, whole).statistic >= 0.98


def test_rows_come_in_the_order_asked_and_unknown_ids_are_listed():
    graph = payments_graph(labels=False)
    rows, unknown = live(fit(graph, "oddball"), graph).score(["n9", "x", "n1", "n9", "x"])
    assert ([row["node"] for row in rows], unknown) == (["n9", "n1", "n9"], ["x"])


def test_a_new_collector_is_flagged_and_its_payers_named():
    graph = payments_graph()
    payers = [f"n{number}" for number in range(100, 110)]
    overlay = Overlay([NewEdge(payer, "new", 950.0, 9.0 * at) for at, payer in enumerate(payers)])
    (row,), _ = live(fit(graph, "gloda", alert_rate=0.1), graph).score(["new"], overlay, True)
    assert row["alert"]
    assert row["label"] is row["fold"] is None
    assert set(payers) == {party for reason in row["reasons"] for party in reason.counterparties}


def test_another_graph_is_matched_by_column_name_and_category_value():
    graph = payments_graph(features=True)
    features = graph.features.copy()
    features[:, 0] = features[:, 0] > 1
    graph = replace(graph, features=features, categories={"f0": ["bank", "shop"]})
    fitted = fit(graph, "gloda")
    model = fitted.model
    other = replace(
        graph,
        features=(features + np.eye(4)[0])[:, ::-1].copy(),
        feature_names=graph.feature_names[::-1],
        categories={"f0": ["atm", "bank", "shop"]},
    )
    assert np.array_equal(score_graph(model, other).scores.table.score, fitted.scores.table.score)
    with pytest.raises(InvalidInputError, match="f0"):
        score_graph(model, payments_graph())


@pytest.mark.parametrize(
    ("width", "upload", "named"),
    [
        (2, {}, "weight"),
        (3, {}, "time"),
        (4, {"time_unit": "seconds"}, "time"),
        (4, {"directed": False}, "directed"),
    ],
)
def test_a_graph_without_what_the_model_reads_is_refused(width, upload, named):
    model = fit(payments_graph(labels=False), "dnoda").model
    other = graph_of([row[:width] for row in payments()[0]], **upload)
    with pytest.raises(InvalidInputError, match=named):
        score_graph(model, other)
    assert np.isfinite(scorer(model)(other)).all()


def test_drift_names_the_column_that_moved():
    model = fit(payments_graph(features=True), "gloda").model
    later = payments_graph(features=True, seed=1)
    summary = score_graph(model, replace(later, features=later.features + np.eye(4)[2])).summary
    moved, *others = summary.drift.features
    assert (moved.name, moved.psi > 0.5) == ("f2", True)
    assert max(column.psi for column in others) < 0.25
    assert summary.metrics_with_known.average_precision > 0.5


def test_a_fall_in_alerts_is_drift_although_the_scores_look_stable():
    graph = payments_graph(features=True, labels=False)
    fitted = fit(graph, "gloda", alert_rate=0.05)
    # The alerts take the features of the accounts just below them, which are in the same decile.
    features, order = graph.features.copy(), fitted.scores.table.order
    features[order[:15]] = features[order[15:30]]
    drift = score_graph(fitted.model, replace(graph, features=features)).summary.drift
    assert drift.score_psi < 0.1 and (drift.alert_rate, drift.fitted_alert_rate) == (0, 0.05)
    assert drift.verdict == drift.alert_verdict == "large shift"


def test_two_spellings_of_an_id_are_one_account():
    graph = graph_of([("Jos\xe9", "b", 1), ("b", "c", 2)])
    overlay = Overlay([NewEdge("Jose\u0301", "new\xa0one", 5.0)])
    found = live(fit(graph, "oddball"), graph).score(["Jose\u0301", "new one"], overlay, True)
    assert [row["node"] for row in found.rows] == ["Jos\xe9", "new\xa0one"]


@pytest.mark.parametrize("detector", ["fusion", "dnoda"])
def test_a_column_added_in_the_middle_of_a_group_changes_no_score(detector, monkeypatch):
    graph = payments_graph()
    fitted = fit(graph, detector)
    overlay, asked = Overlay([NewEdge("n1", "new", 950.0, 50.0)]), ["n1", "new"]
    before = live(fitted, graph).score(asked, overlay)
    stored = [to_plain(part) for part in (fitted.model, fitted.tables)]

    added, measure = flow.AMOUNTS[0]._replace(name="{side}_added"), flow.flow
    monkeypatch.setattr(flow, "AMOUNTS", [*flow.AMOUNTS[:2], added, *flow.AMOUNTS[2:]])

    def with_added(book, side):
        values = measure(book, side)
        return {f"{side}_added": -values[f"{side}_total"]} | values

    monkeypatch.setattr(flow, "flow", with_added)
    graph = replace(graph)
    assert "in_added" in LocalColumns.fit(graph).names
    model, tables = from_plain(Model, stored[0]), from_plain(Tables, stored[1])
    assert LiveScoring(model, graph, fitted.scores, tables).score(asked, overlay) == before
    assert score_graph(model, graph).scores.table.score == pytest.approx(fitted.scores.table.score)


def test_a_hub_with_new_features_scores_alike_whoever_else_is_asked_for(monkeypatch):
    monkeypatch.setattr(gloda, "HUB_ROWS", 20)
    monkeypatch.setattr(gloda, "HUB_SAMPLE", 4)
    payers = [f"p{number}" for number in range(40)]
    features = {node: [float(place**2)] for place, node in enumerate(["hub", *payers])}
    graph = graph_of([(payer, "hub") for payer in payers], features=features)
    scoring, overlay = live(fit(graph, "dnoda"), graph), Overlay(features={"hub": [-50.0]})
    asked = [*payers[:9], "hub", *payers[-9:]]
    one_by_one = [scoring.score([node], overlay).rows[0] for node in asked]
    assert scoring.score(asked, overlay).rows == one_by_one
    assert one_by_one[9]["score"] != scoring.score(["hub"]).rows[0]["score"]
