"""`format_1` is a data folder as that format wrote it, with calls and their answers at the time."""

import json
import shutil
from pathlib import Path

import pytest

from tests.servers import Server, run_command

FIXTURE = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_1")
    shutil.copytree(FIXTURE, folder, dirs_exist_ok=True)
    with Server(folder) as server:
        yield server


def assert_holds(answer, recorded, place):
    """A later release may add fields, and another processor may round differently."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert_holds(answer[name], value, f"{place}.{name}")
    elif isinstance(recorded, list):
        for index, pair in enumerate(zip(answer, recorded, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(recorded, float):
        assert answer == pytest.approx(recorded, rel=1e-5, abs=1e-7), place
    elif not place.endswith(".text"):  # a reason's sentence may be reworded
        assert answer == recorded, place


def recorded_calls(method):
    calls = map(json.loads, (FIXTURE / "calls.jsonl").read_text().splitlines())
    return [call for call in calls if call["method"] == method]


def test_live_scores_stay_close_and_have_reasons(restored):
    for call in recorded_calls("POST"):
        rows = restored.http.post(call["path"], json=call["body"]).json()["scores"]
        for row, recorded in zip(rows, call["answer"]["scores"], strict=True):
            assert row["score"] == pytest.approx(recorded["score"], abs=0.02), call["path"]
            assert_holds(row, {name: recorded[name] for name in ("node", "label", "fold")}, "")
        assert rows[0]["reasons"]


def test_a_stored_scoring_now_gives_reasons_and_live_scores(restored):
    scoring = restored.get("/v1/scorings")["items"][-1]
    (stored,) = restored.scores(scoring, limit=1)
    path, asked = f"/v1/scorings/{scoring['id']}/score", {"nodes": [stored["node"]]}
    (row,) = restored.http.post(path, json=asked | {"explain": True}).json()["scores"]
    assert stored.items() <= row.items() and row["reasons"]
    edges = [{"source": stored["node"], "target": "new", "weight": 9500}]
    assert restored.http.post(path, json={"nodes": ["new"], "edges": edges}).json()["scores"]


def test_every_recorded_call_gets_the_same_answer(restored):
    for call in recorded_calls("GET"):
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
