"""`format_2` is a data folder that `make_fixture` wrote, with calls and their answers then."""

import shutil
from pathlib import Path

import pytest

from tests.servers import Server, run_command
from tests.store.recorded import assert_holds, recorded_calls

FIXTURE = Path(__file__).with_name("format_2")


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format_2")
    shutil.copytree(FIXTURE, folder, dirs_exist_ok=True)
    with Server(folder) as server:
        yield server


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_recorded_call_gets_the_same_answer(restored, method):
    for call in recorded_calls(FIXTURE, method):
        response = restored.http.request(method, call["path"], json=call["body"])
        assert_holds(response.json(), call["answer"], call["path"])


def test_a_graph_knows_its_transfers_and_its_mapping(restored):
    _, second, _ = restored.get("/v1/graphs")["items"][-3:]
    sent = restored.http.get(f"/v1/graphs/{second['id']}/transfers", params={"format": "csv"})
    again = restored.upload(sent.content, base=second["id"])
    assert again["read"]["edges"]["repeated_transfers"] == again["transactions"]
    assert again["read"]["edges"]["columns"]["edge_label"] == "flag"


def test_a_monitor_has_its_log(restored):
    (monitor,) = restored.get("/v1/monitors")["items"]
    history = restored.get("/v1/graphs")["items"][-1]
    assert restored.upload(base=monitor["id"])["transactions"] == history["transactions"] + 60


def test_keys_are_kept(restored):
    assert "reader\tanalyst" in run_command(restored.folder, "keys", "list").stdout
