"""`format_1` is a data folder as that format wrote it, with calls and their answers at the time."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from oddnodes.settings import Settings
from oddnodes.store.store import Store
from tests.core.reasons.checking import check
from tests.core.reasons.oracle import Oracle, Row
from tests.servers import Server, run_command
from tests.store.recorded import assert_holds, recorded_calls

FIXTURE = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    shutil.copytree(FIXTURE, folder, dirs_exist_ok=True)
    with Server(folder) as server:
        yield server


def test_live_scores_stay_close_and_have_reasons(restored):
    for call in recorded_calls(FIXTURE, "POST"):
        rows = restored.http.post(call["path"], json=call["body"]).json()["scores"]
        for row, recorded in zip(rows, call["answer"]["scores"], strict=True):
            assert row["score"] == pytest.approx(recorded["score"], abs=0.02), call["path"]
            assert_holds(row, {name: recorded[name] for name in ("node", "label", "fold")}, "")
        assert rows[0]["reasons"]


def test_old_columns_get_reasons_that_the_transfers_bear_out(restored):
    for call in recorded_calls(FIXTURE, "POST"):
        model = restored.get(call["path"].removesuffix("/score"))
        found = restored.get(f"/v1/graphs/{model['graph_id']}/transfers", limit=1000)["transfers"]
        rows = [
            Row(*(row[name] for name in ("id", "source", "target", "weight")), seconds)
            for row in found
            for seconds in [datetime.fromisoformat(row["time"]).timestamp()]
        ]
        stored = restored.scores(model)
        labels = {row["node"]: row["label"] for row in stored if row["label"] is not None}
        oracle, nodes = Oracle(rows, labels, {}, 2 * 86400), [row["node"] for row in stored[:4]]
        for row in restored.score(model["id"], nodes, explain=True)["scores"]:
            for reason in row["reasons"]:
                if "feature:" not in reason["code"]:
                    check(oracle, row["node"], reason, sampled=True)


def test_a_stored_scoring_now_gives_reasons_and_live_scores(restored):
    scoring = restored.get("/v1/scorings")["items"][-1]
    (stored,) = restored.scores(scoring, limit=1)
    path, asked = f"/v1/scorings/{scoring['id']}/score", {"nodes": [stored["node"]]}
    (row,) = restored.http.post(path, json=asked | {"explain": True}).json()["scores"]
    assert stored.items() <= row.items() and row["reasons"]
    edges = [{"source": stored["node"], "target": "new", "weight": 9500}]
    assert restored.http.post(path, json={"nodes": ["new"], "edges": edges}).json()["scores"]


def test_every_recorded_call_gets_the_same_answer(restored):
    for call in recorded_calls(FIXTURE, "GET"):
        response = restored.http.request(call["method"], call["path"], json=call["body"])
        answer = response.text if isinstance(call["answer"], str) else response.json()
        assert_holds(answer, call["answer"], call["path"])


def test_a_job_that_was_queued_is_run_and_every_resource_has_its_report(restored):
    assert restored.get("/v1/models/queued", wait=600)["status"] == "ready"
    for job in restored.get("/v1/jobs")["items"]:
        assert restored.http.get(f"/v1/{job['kind']}/{job['id']}/report").status_code == 200


def test_a_stored_model_scores_its_graph_as_it_did(restored):
    model = restored.get("/v1/models/prod")
    scoring = restored.create("scorings", model_id="prod", graph_id=model["graph_id"])
    before, now = (
        {row["node"]: row["score"] for row in restored.scores(of)} for of in (model, scoring)
    )
    assert now == pytest.approx(before)


def test_keys_and_the_audit_trail_are_kept(restored):
    assert "monitor\tscore" in run_command(restored.folder, "keys", "list").stdout
    assert restored.get("/v1/audit", action="create")["total"] >= 10


def test_a_graph_gives_its_transfers_and_serves_as_a_base(restored):
    base = restored.get("/v1/graphs/g_0fc1e310e5b24c94f078")
    old = restored.get(f"/v1/graphs/{base['id']}/transfers", limit=1000)["transfers"]
    assert sum(each["weight"] for each in old) == pytest.approx(base["total_weight"])
    assert len({each["id"] for each in old}) == base["transactions"]

    day = restored.upload("source,target,amount,time\nnew,firm-002,5,2026-01-01", base=base["id"])
    *earlier, last = restored.get(f"/v1/graphs/{day['id']}/transfers", limit=1000)["transfers"]
    assert (earlier, last["id"]) == (old, "row-701")
    assert (day["nodes"], day["edges"]) == (base["nodes"] + 1, base["edges"] + 1)
    assert (day["positives"], day["feature_names"]) == (base["positives"], base["feature_names"])


def test_a_graph_hands_down_the_fields_of_its_upload(restored):
    base, mapping = "g_948b2f6316b9d8577d28", {"rates": {"JPY": 0.0067}, "date_order": "dmy"}
    request = json.dumps({"base": None, "files": {"edges": "edges"}, "mapping": mapping})
    with closing(sqlite3.connect(restored.folder / "data/oddnodes.db")) as database, database:
        database.execute("UPDATE resources SET request = ? WHERE id = ?", (request, base))
    day = restored.upload("from,to,amount,currency,date\nnew,x,15000,JPY,01/02/2026", base=base)
    (added,) = restored.get(f"/v1/graphs/{day['id']}/transfers", node="new")["transfers"]
    assert (added["weight"], added["time"]) == (pytest.approx(100.5), "2026-02-01T00:00:00Z")


@pytest.mark.parametrize("column", ["is_fraud", "none"])
def test_labels_from_the_flags_of_a_base_are_known_as_such(tmp_path, column):
    shutil.copytree(FIXTURE / "data", tmp_path / "data")
    base, day = "g_948b2f6316b9d8577d28", "g_0fc1e310e5b24c94f078"
    change = "UPDATE resources SET request = json_set(request, ?, ?) WHERE id = ?"
    with closing(sqlite3.connect(tmp_path / "data/oddnodes.db")) as database, database:
        database.executemany(
            change, [("$.mapping.edge_label", column, base), ("$.base", base, day)]
        )
    store = Store(Settings(data_dir=tmp_path / "data", database_url=None))
    store.set_up()
    graph = store.graphs.load(store.resources.find(id=day))
    assert graph.label_from_flags.sum() == (0 if column == "none" else (graph.labels >= 0).sum())
    assert (graph.labels >= 0).any()


def test_no_stored_file_is_rewritten_so_no_kill_can_spoil_one(restored):
    for original in FIXTURE.rglob("*.joblib"):
        opened = restored.folder / original.relative_to(FIXTURE)
        assert opened.read_bytes() == original.read_bytes()
