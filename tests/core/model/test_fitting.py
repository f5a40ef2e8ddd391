from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import average_precision_score

from oddnodes.core.model import fitting
from oddnodes.core.model.fitting import fit_model
from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.model.table import fix_scale, score_columns, score_rows
from oddnodes.errors import InvalidInputError
from tests.core.model.samples import fit, payments, payments_graph
from tests.graphs import graph_of


def test_a_recipe_defaults_to_fusion_and_options_beat_the_preset():
    assert parse_recipe({}).detector == "fusion"
    recipe = parse_recipe({"detector": "cna", "preset": "classic", "options": {"pca": None}})
    resolved = recipe.with_preset()
    assert (resolved.options.pca, resolved.options.communities) == (None, "components")
    assert resolved.evaluation.kind == "holdout"


@pytest.mark.parametrize(
    "fields",
    [{"detector": "other"}, {"detector": []}, {"detector": "gloda", "options": {"lof": True}}],
)
def test_a_wrong_recipe_is_refused(fields):
    with pytest.raises(ValidationError):
        parse_recipe(fields)


@pytest.mark.parametrize("detector", ["gloda", "fusion"])
def test_no_labelled_node_is_scored_by_a_fit_that_saw_its_label(detector, monkeypatch):
    """Flip one fold's labels and keep the folds: that fold's scores stay, and the others move."""
    graph = payments_graph()
    before = fit(graph, detector)["table"]
    assert np.array_equal(before["fold"] >= 0, graph.labels >= 0)
    make_folds = fitting.make_folds
    monkeypatch.setattr(
        fitting, "make_folds", lambda *given: replace(make_folds(*given), fold=before["fold"])
    )
    for fold in (0, 4):
        held = before["fold"] == fold
        flipped = replace(graph, labels=np.where(held, 1 - graph.labels, graph.labels))
        after = fit(flipped, detector)["table"]
        assert np.array_equal(after["score"][held], before["score"][held])
        assert (after["score"][~held] != before["score"][~held]).all()


@pytest.mark.parametrize("kind", ["cross_validation", "holdout", "temporal"])
def test_metrics_can_be_recomputed_from_the_rows(kind):
    graph = payments_graph(features=True)
    graph = replace(graph, node_time=np.arange(300.0) % 10, node_time_unit="steps")
    model = fit(graph, "dnoda", evaluation={"kind": kind}, alert_rate=0.1)
    rows = score_rows(model["table"], graph.ids, model["table"]["order"])
    tested = [row for row in rows if row["fold"] is not None]
    labels, scores = ([row[name] for row in tested] for name in ("label", "score"))
    metrics = model["summary"]["metrics"]
    assert sum(row["alert"] for row in rows) == 30
    assert metrics["precision"] == np.mean([row["label"] for row in tested if row["alert"]])
    assert metrics["average_precision"] == pytest.approx(average_precision_score(labels, scores))
    assert metrics["average_precision"] > 0.5
    assert {part["nodes"] for part in metrics["baselines"].values()} == {len(tested)}
    periods = metrics["backtest"]["periods"]
    assert periods[-1]["period"] == "9"
    assert sum(period["nodes"] for period in periods) == metrics["backtest"]["nodes"]


def test_a_temporal_split_takes_a_date():
    graph = payments_graph(features=True)
    days = 1_704_067_200 + 86_400 * (np.arange(300.0) % 90)
    graph = replace(graph, node_time=days, node_time_unit="seconds")
    model = fit(graph, "gloda", evaluation={"kind": "temporal", "test_from": "2024-02-01"})
    later = days >= 1_706_745_600
    assert np.array_equal(model["table"]["fold"] == 0, later & (graph.labels >= 0))
    periods = model["summary"]["metrics"]["backtest"]["periods"]
    assert [period["period"] for period in periods] == ["2024-02", "2024-03"]
    for wrong in ("nan", "March", 0, 1e300):
        with pytest.raises(InvalidInputError, match="test_from"):
            fit(graph, "gloda", evaluation={"kind": "temporal", "test_from": wrong})


def test_without_an_evaluation_there_are_no_metrics_and_no_folds():
    model = fit(payments_graph(), "gloda", evaluation={"kind": "none"})
    assert model["summary"]["metrics"] is None
    assert score_columns(model["table"])["fold"].mask.all()


def test_shuffled_labels_score_at_the_base_rate():
    graph = payments_graph(features=True)
    labels = (np.random.default_rng(0).random(graph.node_count) < 0.5).astype(np.int8)
    metrics = fit(replace(graph, labels=labels), "dnoda")["summary"]["metrics"]
    assert metrics["average_precision"] == pytest.approx(metrics["base_rate"], abs=0.08)


@pytest.mark.parametrize(
    ("labels", "recipe", "named"),
    [
        ({"a": 1, "b": 1}, {}, "unlisted"),
        ({"a": 1, "b": 0, "c": 0}, {}, "evaluation"),
        ({"a": 1, "b": 0, "c": 0}, {"preset": "classic"}, "evaluation"),
        ({"a": 1, "b": 0}, {"evaluation": {"kind": "temporal"}}, "node_time"),
        (None, {"options": {"classifier": "lightgbm"}}, "labels"),
    ],
)
def test_labels_that_cannot_teach_are_refused(labels, recipe, named):
    with pytest.raises(InvalidInputError, match=named):
        fit(graph_of(["ab", "bc"], labels=labels), "gloda", **recipe)


def test_a_detector_without_a_classifier_takes_labels_of_one_class():
    metrics = fit(graph_of(["ab", "bc"], labels={"a": 1}), "oddball")["summary"]["metrics"]
    assert metrics["average_precision"] is None
    assert "licit" in metrics["undefined"]["average_precision"]


def test_a_feature_that_gives_the_label_away_is_named():
    rows, features, labels = payments()
    for place, (node, values) in enumerate(features.items()):
        illicit = labels.get(node)
        values += [place if illicit else np.nan, 1 if illicit else 2 * (place % 2)]
        values.append(place if illicit and place % 2 else -1)
    graph = graph_of(rows, features=features, labels=labels)
    summary = fit(replace(graph, categories={"f5": ["a", "b", "c"]}), "gloda")["summary"]
    assert [leak["feature"] for leak in summary["likely_leaks"]] == ["f4", "f5", "f6"]
    assert any("'f4'" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("scores", "alerts"), [(range(8), 2), ([1] * 7 + [4], 1), ([1, 4] * 4, 4), ([1] + [4] * 7, 0)]
)
def test_tied_scores_are_flagged_together(scores, alerts):
    scores = np.array(scores, float)
    assert np.sum(scores >= fix_scale(scores, 0.25)["threshold"]) == alerts


def test_rows_and_columns_agree_and_ties_go_by_id():
    graph = graph_of([("hub", leaf) for leaf in "cab"] + ["ab"], isolated=["=1+1", "<script>"])
    table = fit(graph, "oddball")["table"]
    rows, columns = score_rows(table, graph.ids, table["order"]), score_columns(table)
    assert [row["node"] for row in rows[-2:]] == ["<script>", "=1+1"]
    for name in ("score", "rank", "alert", "label", "pattern"):
        assert columns[name].tolist() == [row[name] for row in rows]


def test_progress_only_rises():
    seen = []
    recipe = parse_recipe({"detector": "hybrid", "preset": "classic"})
    fit_model(payments_graph(), recipe, lambda done, stage: seen.append(done))
    assert seen == sorted(seen)
    assert 0 <= seen[0] < seen[-1] <= 1


def test_a_sample_of_many_labels_keeps_the_base_rate(monkeypatch):
    monkeypatch.setattr("oddnodes.core.model.member.MOST_NODES", 60)
    graph = payments_graph(features=True)
    blank = replace(graph, features=np.zeros_like(graph.features))
    model = fit(blank, "gloda", evaluation={"kind": "none"})
    assert model["table"]["score"] == pytest.approx(0.1)
