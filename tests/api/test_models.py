from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import polars as pl
import pytest
from scipy.special import expit

from oddnodes.core.detectors.registry import DETECTORS
from tests.api.problems import detail_of
from tests.servers import run_command


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_detector_ranks_and_explains(server, payments, fusion, detector):
    model = fusion if detector == "fusion" else server.fit(payments, detector=detector)
    assert model["detector"] == detector and 0 < model["metrics"]["average_precision"] <= 1
    rows = server.scores(model)
    assert [row["rank"] for row in rows] == list(range(1, payments["nodes"] + 1))
    assert rows == sorted(rows, key=lambda row: (-row["score"], row["node"]))
    (top,) = server.score(model["id"], [rows[0]["node"]], explain=True)["scores"]
    assert top["score"] == rows[0]["score"]
    assert top["reasons"] and top["raw_score"] > top["baseline"]
    if model["supervised"] and detector != "hybrid":
        assert top["score"] == pytest.approx(expit(top["raw_score"]))


def test_a_preset_yields_to_the_options_beside_it(server, payments):
    model = server.fit(payments, detector="gloda", preset="classic", options={"pca": 0.5})
    assert (model["options"]["pca"], model["options"]["classifier"]) == (0.5, "naive_bayes")
    assert model["evaluation"] == {"kind": "holdout", "test_size": 0.2}


def test_pages_and_downloads_hold_the_same_rows(server, fusion):
    rows, path = server.scores(fusion), f"/v1/models/{fusion['id']}/scores"
    assert server.scores(fusion, limit=5, offset=3) == rows[3:8]
    assert server.scores(fusion, offset=len(rows)) == []
    for file_format, read in (("csv", pl.read_csv), ("parquet", pl.read_parquet)):
        file = server.http.get(path, params={"format": file_format}).content
        assert read(BytesIO(file)).to_dicts() == rows


def test_ids_are_exact_in_parquet_and_harmless_in_csv(server):
    model = server.fit(server.upload("source,target\n=1+1,<b>\n<b>,007\n"), detector="oddball")
    path = f"/v1/models/{model['id']}/scores"
    parquet = pl.read_parquet(BytesIO(server.http.get(path, params={"format": "parquet"}).content))
    assert set(parquet["node"]) == {"=1+1", "<b>", "007"}
    assert "\n'=1+1," in server.http.get(path, params={"format": "csv"}).text


def test_a_look_up_keeps_the_order_asked_and_lists_unknown_ids(server):
    model = server.fit(server.upload("source,target\n7,007\n007,a/b\n"), detector="oddball")
    stored = {row["node"]: row for row in server.scores(model)}
    assert server.score(model["id"], ["a/b", "nobody", 7, "007"]) == {
        "model_id": model["id"],
        "scores": [stored["a/b"], stored["7"], stored["007"]],
        "unknown": ["nobody"],
    }


def test_new_transfers_count_for_one_call_and_are_audited(server, fusion):
    known = server.scores(fusion, limit=1)[0]
    edge = {"source": known["node"], "target": "new", "weight": 9500, "time": "2025-03-01 12:00"}
    answer = server.score(fusion["id"], ["new", "nobody"], edges=[edge])
    (row,) = answer["scores"]
    assert (row["node"], row["label"], answer["unknown"]) == ("new", None, ["nobody"])
    (entry,) = server.get("/v1/audit", action="score", limit=1)["items"]
    assert entry["resource_id"] == fusion["id"] and entry["detail"]["edges"] == [edge]
    assert entry["detail"]["scores"] == [
        {"node": "new", "score": row["score"], "alert": row["alert"]}
    ]
    assert server.score(fusion["id"], ["new"])["unknown"] == ["new"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"nodes": [1.5]}, "nodes[0]"),
        ({"nodes": ["a"], "explian": True}, "explian"),
        ({"nodes": ["a"], "edges": [{"source": "a", "target": "b"}]}, "edges[0].weight"),
        ({"nodes": ["a"], "edges": [{"source": "a", "target": "b", "weight": -1}]}, "weight"),
        (
            {"nodes": ["a"], "edges": [{"source": "a", "target": "b", "weight": 1, "time": "x"}]},
            "edges[0].time",
        ),
        ({"nodes": ["a"], "features": {"a": {"age": 3}}}, "`features`"),
    ],
)
def test_a_wrong_scoring_call_names_the_field(server, fusion, body, named):
    assert named in detail_of(server.http.post(f"/v1/models/{fusion['id']}/score", json=body), 422)


def test_a_wrong_fit_names_the_field(server, payments):
    def refusal(**body):
        return detail_of(server.post("models", graph_id=payments["id"], **body), 422)

    assert "oddball" in refusal(detector="forest")
    assert refusal(detector="gloda", options={"law": "all"}).startswith("options.law")


def test_a_list_of_illicit_accounts_alone_fits(server):
    graph = server.upload("source,target\na,b\nb,c\n", labels="id,label\na,1\nb,1\n")
    model = server.fit(graph)
    assert model["supervised"] and model["metrics"]["average_precision"] is None
    assert [row["node"] for row in server.scores(model, known=False)] == ["c"]


def test_json_sent_as_a_form_is_told_the_way_out(server):
    response = server.http.post("/v1/models", data={"graph_id": "g"})
    assert "Content-Type: application/json" in detail_of(response, 422)
    as_json = {"Content-Type": "application/json"}
    broken = server.http.post("/v1/models", content="{graph_id}", headers=as_json)
    assert "character 1" in detail_of(broken, 422)


def test_a_name_moves_and_moves_back_with_no_failed_call(server, payments):
    models = [
        server.fit(payments, detector="oddball", name="prod"),
        server.fit(payments, detector="oddball", options={"law": "density"}),
    ]
    node = server.scores(models[0], limit=1)[0]["node"]
    expected = {model["id"]: server.score(model["id"], [node]) for model in models}
    with ThreadPoolExecutor(4) as callers:
        answers = callers.map(lambda _: server.score("prod", [node]), range(300))
        for model in models[::-1] * 5:
            assert server.http.put("/v1/names/prod", json={"model_id": model["id"]}).is_success
            assert server.score("prod", [node])["model_id"] == model["id"]
        assert all(answer == expected[answer["model_id"]] for answer in answers)
    assert "PUT" in detail_of(server.post("models", graph_id=payments["id"], name="prod"), 409)
    assert {"name": "prod", "model_id": models[0]["id"]} in server.get("/v1/names")["items"]
    assert server.http.delete("/v1/names/prod").status_code == 204
    assert server.get(f"/v1/models/{models[0]['id']}")["names"] == []


def test_scoring_the_fitted_graph_gives_the_stored_scores_and_no_drift(server, payments, fusion):
    scoring = server.create("scorings", model_id=fusion["id"], graph_id=payments["id"])
    stored = {row["node"]: row["score"] for row in server.scores(fusion)}
    assert {row["node"]: row["score"] for row in server.scores(scoring)} == pytest.approx(stored)
    assert scoring["drift"]["score_psi"] == pytest.approx(0, abs=1e-6)
    assert scoring["metrics_with_known"]["base_rate"] == fusion["metrics"]["base_rate"]
    assert scoring["metrics"]["positives"] == 0


def test_metrics_count_calls_without_naming_anything(server, fusion):
    server.score(fusion["id"], [server.scores(fusion, limit=1)[0]["node"]])
    metrics = server.http.get("/metrics").text
    assert 'route="/v1/models/{id}/score",status="200"' in metrics
    assert 'oddnodes_jobs{status="ready"}' in metrics and fusion["id"] not in metrics


def test_a_score_key_cannot_tell_a_labelled_account_by_its_baseline(server, fusion):
    key = run_command(server.folder, "keys", "add", "baselines").stdout.split()[-1]
    nodes = [server.scores(fusion, limit=1, known=known)[0]["node"] for known in (True, False)]
    asked = {"nodes": nodes, "explain": True}
    answer = server.client(key).post(f"/v1/models/{fusion['id']}/score", json=asked).json()
    assert [row["baseline"] for row in answer["scores"]] == [0, 0]


@pytest.mark.parametrize(
    ("illicit", "licit", "detector"),
    [(1, 0, "timeline"), (300, 100, "timeline"), (200, 200, "fusion"), (10, 990, "fusion")],
)
def test_the_default_detector_is_timeline_until_dated_transfers_are_well_labelled(
    server, illicit, licit, detector
):
    rows = (f"a{n % 2000},a{7 * n % 1999},5,{1_700_000_000 + n}\n" for n in range(5000))
    labels = (f"a{n},{int(n < illicit)}\n" for n in range(illicit + licit))
    graph = server.upload(
        "source,target,amount,time\n" + "".join(rows), labels="node,label\n" + "".join(labels)
    )
    model = server.post("models", wait=0, graph_id=graph["id"]).json()
    server.http.delete(f"/v1/models/{model['id']}").raise_for_status()
    assert model["detector"] == detector
