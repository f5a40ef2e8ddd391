from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from oddnodes.core.model.live import LiveModel
from oddnodes.core.model.scoring import score_graph, scorer
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.errors import InvalidInputError
from tests.core.model.samples import fit, payments, payments_graph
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
    model = fit(graph, detector, **recipe)
    asked = new + [f"n{number}" for number in range(0, 300, 3)]
    overlay = Overlay([NewEdge(*row) for row in added], changed)
    live = [row["score"] for row in LiveModel(model, graph).score(asked, overlay)[0]]
    return live, score_graph(model, enlarged)["table"]["score"][list(map(enlarged.ids.find, asked))]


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
    live, whole = live_and_whole(detector, features=True, directed=directed, **case)
    assert live == pytest.approx(whole, abs=1e-6)


@pytest.mark.parametrize("case", [{}, {"labels": True}, {"labels": True, "preset": "classic"}])
@pytest.mark.parametrize("detector", ["gloda", "dnoda", "cna", "hybrid"])
def test_other_cases_rank_like_the_enlarged_graph(detector, case):
    live, whole = live_and_whole(detector, features=False, **case)
    assert spearmanr(live, whole).statistic >= 0.98


def test_rows_come_in_the_order_asked_and_unknown_ids_are_listed():
    graph = payments_graph(labels=False)
    rows, unknown = LiveModel(fit(graph, "oddball"), graph).score(["n9", "x", "n1", "n9", "x"])
    assert ([row["node"] for row in rows], unknown) == (["n9", "n1", "n9"], ["x"])


def test_a_new_collector_is_flagged_and_its_payers_named():
    graph = payments_graph()
    payers = [f"n{number}" for number in range(100, 110)]
    overlay = Overlay([NewEdge(payer, "new", 950.0, 9.0 * at) for at, payer in enumerate(payers)])
    (row,), _ = LiveModel(fit(graph, "gloda", alert_rate=0.1), graph).score(["new"], overlay, True)
    assert row["alert"]
    assert row["label"] is row["fold"] is None
    assert set(payers) == {party for reason in row["reasons"] for party in reason["counterparties"]}


def test_another_graph_is_matched_by_column_name_and_category_value():
    graph = payments_graph(features=True)
    features = graph.features.copy()
    features[:, 0] = features[:, 0] > 1
    graph = replace(graph, features=features, categories={"f0": ["bank", "shop"]})
    model = fit(graph, "gloda")
    other = replace(
        graph,
        features=(features + np.eye(4)[0])[:, ::-1].copy(),
        feature_names=graph.feature_names[::-1],
        categories={"f0": ["atm", "bank", "shop"]},
    )
    assert np.array_equal(score_graph(model, other)["table"]["score"], model["table"]["score"])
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
    model = fit(payments_graph(labels=False), "dnoda")
    other = graph_of([row[:width] for row in payments()[0]], **upload)
    with pytest.raises(InvalidInputError, match=named):
        score_graph(model, other)
    assert np.isfinite(scorer(model)(other)).all()


def test_drift_names_the_column_that_moved():
    model = fit(payments_graph(features=True), "gloda")
    later = payments_graph(features=True, seed=1)
    summary = score_graph(model, replace(later, features=later.features + np.eye(4)[2]))["summary"]
    moved, *others = summary["drift"]["features"]
    assert (moved["name"], moved["psi"] > 0.5) == ("f2", True)
    assert max(column["psi"] for column in others) < 0.25
    assert summary["metrics"]["average_precision"] > 0.5
