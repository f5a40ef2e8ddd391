from io import BytesIO

import polars as pl
import pytest

from tests.api.problems import detail_of


@pytest.fixture(scope="module")
def experiment(server):
    return server.create("experiments", scenario="mixed", trials=1, top_k=10)


@pytest.fixture(scope="module")
def trial(server, experiment):
    path = f"/v1/experiments/{experiment['id']}/trials/0"
    return {part: server.http.get(f"{path}/{part}").text for part in ("before", "after", "truth")}


def test_a_downloaded_trial_compares_as_the_experiment_reported(server, experiment, trial):
    truth = pl.read_csv(trial["truth"].encode(), infer_schema=False)
    labels = truth.select("node", label=pl.col("type") != "normal").write_csv()
    before, after = server.upload(trial["before"]), server.upload(trial["after"], labels=labels)
    comparison = server.create("comparisons", before=before["id"], after=after["id"])
    for ranking in ("surprise", "rank_fusion", "pagerank"):
        assert comparison["metrics"][ranking]["average_precision"] == pytest.approx(
            experiment["results"][ranking]["average_precision"]["mean"]
        )
    assert server.scores(comparison)[0]["reasons"]
    moved = server.scores(comparison, ranking="pagerank")
    assert all(row["residual"] == row["rank_before"] - row["rank_after"] for row in moved)
    path = f"/v1/comparisons/{comparison['id']}/scores"
    for ranking in ("surprise", "summation", "pagerank"):
        file = server.http.get(path, params={"ranking": ranking, "format": "parquet"}).content
        listed = [row["node"] for row in server.scores(comparison, ranking=ranking)]
        assert pl.read_parquet(BytesIO(file))["node"].to_list() == listed


def test_identical_snapshots_show_no_change(server, trial):
    graph = server.upload(trial["before"])
    comparison = server.create("comparisons", before=graph["id"], after=graph["id"], top_k=9000)
    assert not any(measure["used"] for measure in comparison["measures"].values())
    assert not any(row["score"] for row in server.scores(comparison))


def test_a_timed_graph_is_compared_month_by_month(server, payments):
    comparison = server.create("comparisons", graph_id=payments["id"], period="month")
    labels = [period["period"] for period in comparison["periods"]]
    assert labels == [f"2025-0{month}" for month in range(2, 7)]
    assert server.scores(comparison) == server.scores(comparison, period="2025-06")
    assert server.scores(comparison) != server.scores(comparison, period="2025-03")
    unknown = server.http.get(f"/v1/comparisons/{comparison['id']}/scores?period=1999")
    assert "2025-02" in unknown.json()["detail"]


def test_a_wrong_comparison_names_the_fields(server, payments):
    assert "`after`" in detail_of(server.post("comparisons", before=payments["id"]), 422)
    untimed = server.upload("a,b\n")["id"]
    assert "time" in detail_of(server.post("comparisons", graph_id=untimed, period="month"), 422)


def test_a_stored_model_is_tried_on_planted_schemes(server, payments, fusion):
    experiment = server.create(
        "experiments",
        scenario="typologies",
        graph_id=payments["id"],
        model_ids=[fusion["id"]],
        trials=2,
    )
    caught = experiment["results"][fusion["id"]]
    assert 0 < caught["average_precision"]["mean"] <= 1 and len(caught["recall_at_k"]) == 30


def test_a_count_that_the_graph_cannot_supply_is_refused(server):
    refused = server.post("experiments", scenario="nodes", perturbation={"nodes_to_perturb": 999})
    assert "nodes_to_perturb" in detail_of(refused, 422)


def test_a_trial_past_the_last_is_not_found(server, experiment):
    beyond = server.http.get(f"/v1/experiments/{experiment['id']}/trials/1/truth")
    assert "0 to 0" in detail_of(beyond, 404)
