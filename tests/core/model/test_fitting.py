from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import average_precision_score

from oddnodes.core.model.fitting import fit_model
from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import LEADS
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.errors import InvalidInputError
from tests.core.model.samples import fit, live, payments, payments_graph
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
def test_no_labelled_node_is_scored_by_a_fit_that_saw_its_label(detector):
    """Flip one fold's labels: that fold's scores stay, and the others move."""
    graph = payments_graph()
    before = fit(graph, detector).scores.table
    folds = before.columns["fold"]
    assert np.array_equal(folds >= 0, graph.labels >= 0)
    for fold in (0, 4):
        held = folds == fold
        flipped = replace(graph, labels=np.where(held, 1 - graph.labels, graph.labels))
        after = fit(flipped, detector).scores.table
        assert np.array_equal(after.score[held], before.score[held])
        assert (after.score[~held] != before.score[~held]).all()


def test_folds_follow_the_ids_whoever_else_is_labelled():
    rows, _, labels = payments()
    graphs = (
        graph_of(rows, labels=labels),
        graph_of([*rows, ("a", "b", 5, 1)], labels=labels | {"a": 0, "b": 1}),
    )
    before, after = (fit(graph, "gloda").scores.look_up(list(labels)).rows for graph in graphs)
    assert [row["fold"] for row in before] == [row["fold"] for row in after]
    assert {row["fold"] for row in before} == set(range(5))


@pytest.mark.parametrize("kind", ["cross_validation", "holdout", "temporal"])
def test_metrics_can_be_recomputed_from_the_rows(kind):
    graph = payments_graph(features=True)
    graph = replace(graph, node_time=np.arange(300.0) % 10, node_time_unit="steps")
    fitted = fit(graph, "dnoda", evaluation={"kind": kind}, alert_rate=0.1)
    rows = fitted.scores.rows(fitted.scores.table.order)
    tested = [row for row in rows if row["fold"] is not None]
    labels, scores = ([row[name] for row in tested] for name in ("label", "score"))
    metrics = fitted.summary.metrics
    assert metrics.precision == np.mean([row["label"] for row in tested if row["alert"]])
    assert metrics.average_precision == pytest.approx(average_precision_score(labels, scores))
    assert metrics.average_precision > 0.5
    assert metrics.baselines.degree.nodes == metrics.baselines.without_graph.nodes == len(tested)


def test_a_temporal_split_takes_a_date():
    graph = payments_graph(features=True)
    days = 1_704_067_200 + 86_400 * (np.arange(300.0) % 90)
    graph = replace(graph, node_time=days, node_time_unit="seconds")
    fitted = fit(graph, "gloda", evaluation={"kind": "temporal", "test_from": "2024-02-01"})
    later = days >= 1_706_745_600
    assert np.array_equal(fitted.scores.table.columns["fold"] == 0, later & (graph.labels >= 0))
    for wrong in ("nan", "March", 0, 1e300):
        with pytest.raises(InvalidInputError, match="test_from"):
            fit(graph, "gloda", evaluation={"kind": "temporal", "test_from": wrong})


def test_without_an_evaluation_there_are_no_metrics_and_no_folds():
    fitted = fit(payments_graph(), "gloda", evaluation={"kind": "none"})
    assert fitted.summary.metrics is None
    assert fitted.scores.export(fitted.scores.table.order)["fold"].mask.all()


def test_shuffled_labels_score_at_the_base_rate():
    graph = payments_graph(features=True)
    labels = (np.random.default_rng(0).random(graph.node_count) < 0.5).astype(np.int8)
    metrics = fit(replace(graph, labels=labels), "dnoda").summary.metrics
    assert metrics.average_precision == pytest.approx(metrics.base_rate, abs=0.08)


@pytest.mark.parametrize(
    ("labels", "recipe", "named"),
    [
        ({"a": 1, "b": 0, "c": 0}, {"preset": "classic"}, "evaluation"),
        ({"a": 1, "b": 0}, {"evaluation": {"kind": "temporal"}}, "node_time"),
        (None, {"options": {"classifier": "lightgbm"}}, "labels"),
    ],
)
def test_labels_that_cannot_teach_are_refused(labels, recipe, named):
    with pytest.raises(InvalidInputError, match=named):
        fit(graph_of(["ab", "bc"], labels=labels), "gloda", **recipe)


@pytest.mark.parametrize("licit", [0, 25])
@pytest.mark.parametrize("illicit", [1, 2, 6])
def test_a_few_labels_rank_the_other_accounts_no_worse_than_none(illicit, licit):
    rows = payments()[0]
    labels = {f"n{node}": int(node < 30) for node in [*range(illicit), *range(100, 100 + licit)]}
    others = [f"n{node}" for node in range(300) if f"n{node}" not in labels]

    def precision(fitted):
        scores = [row["score"] for row in fitted.scores.look_up(others).rows]
        return average_precision_score([int(node[1:]) < 30 for node in others], scores)

    fitted = fit(graph_of(rows, labels=labels), "fusion")
    assert fitted.summary.supervised
    assert precision(fitted) >= precision(fit(graph_of(rows), "fusion")) - 0.02


@pytest.mark.parametrize(("illicit", "supervised"), [(2, False), (10, True)])
def test_a_detector_without_a_guide_takes_illicit_accounts_alone_once_there_are_some(
    illicit, supervised
):
    graph = graph_of(payments()[0], labels={f"n{node}": 1 for node in range(illicit)})
    summary = fit(graph, "dnoda").summary
    assert summary.supervised == supervised
    assert "licit" in summary.metrics.undefined["average_precision"]


def test_known_cases_and_other_institutions_use_no_budget():
    graph = payments_graph()
    graph = replace(graph, external=np.array([name.endswith("7") for name in graph.ids.tolist()]))
    fitted = fit(graph, "fusion", alert_rate=0.1)
    rows, summary = fitted.scores.rows(fitted.scores.table.order), fitted.summary
    alerts = [row for row in rows if row["alert"]]
    assert sum(row["label"] != 1 for row in alerts) == summary.budget == 27
    assert sum(row["label"] == 1 for row in alerts) == summary.known_alerts > 10
    assert fitted.scores.alert[fitted.scores.select(LEADS)[:27]].all()
    above = [row for row in rows if row["external"] and row["score"] >= summary.threshold]
    assert above and not any(row["alert"] for row in above)
    paid = Overlay([NewEdge("n100", above[0]["node"], 950.0, 50.0)])
    (row,) = live(fitted, graph).score([above[0]["node"]], paid).rows
    assert row["score"] >= summary.threshold and row["external"] and not row["alert"]


def test_a_feature_that_gives_the_label_away_is_named():
    rows, features, labels = payments()
    for place, (node, values) in enumerate(features.items()):
        illicit = labels.get(node)
        values += [place if illicit else np.nan, 1 if illicit else 2 * (place % 2)]
        values.append(place if illicit and place % 2 else -1)
    graph = graph_of(rows, features=features, labels=labels)
    summary = fit(replace(graph, categories={"f5": ["a", "b", "c"]}), "gloda").summary
    assert [leak.feature for leak in summary.likely_leaks] == ["f4", "f5", "f6"]
    assert any("'f4'" in note for note in summary.notes)


@pytest.mark.parametrize(
    ("scores", "alerts"), [(range(8), 2), ([1] * 7 + [4], 1), ([1, 4] * 4, 4), ([1] + [4] * 7, 0)]
)
def test_tied_scores_are_flagged_together(scores, alerts):
    scores = np.array(scores, float)
    assert np.sum(scores >= Scale.fit(scores, np.ones(8, bool), 2).threshold) == alerts


def test_rows_and_columns_agree_and_ties_go_by_id():
    graph = graph_of([("hub", leaf) for leaf in "cab"] + ["ab"], isolated=["=1+1", "<script>"])
    scores = fit(graph, "oddball").scores
    rows, columns = scores.rows(scores.table.order), scores.export(scores.table.order)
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
    monkeypatch.setattr("oddnodes.core.model.training.MOST_NODES", 60)
    graph = payments_graph(features=True)
    blank = replace(graph, features=np.zeros_like(graph.features))
    fitted = fit(blank, "gloda", evaluation={"kind": "none"})
    assert fitted.scores.table.score == pytest.approx(0.1)
