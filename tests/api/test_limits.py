import gzip

import pytest

from tests.api.problems import detail_of
from tests.servers import Server, run_command

SLOW = {"scenario": "mixed", "trials": 1, "generator": {"nodes": 500_000, "edges": 5_000_000}}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    limits = {
        "max_upload_bytes": 50_000,
        "max_unpacked_bytes": 100_000,
        "max_request_bytes": 1000,
        "max_columns": 5,
        "max_nodes": 10,
        "max_trials": 3,
    }
    with Server(tmp_path_factory.mktemp("small"), **limits) as server:
        yield server


@pytest.mark.parametrize(
    ("edges", "status", "setting"),
    [
        ("a,b\n" * 20_000, 413, "UPLOAD_BYTES"),
        (gzip.compress(b"a,b\n" * 1_000_000), 422, "UNPACKED_BYTES"),
        ("source,target,a,b,c,d\nu,v,w,x,y,z\n", 422, "COLUMNS"),
        ("".join(f"{node},{node + 1}\n" for node in range(10)), 422, "NODES"),
    ],
    ids=["upload", "unpacked", "columns", "nodes"],
)
def test_an_upload_past_a_limit_names_it_and_leaves_nothing(small, edges, status, setting):
    assert f"ODDNODES_MAX_{setting}" in detail_of(small.post_graph(edges), status)
    assert not small.stored_files()


def test_a_body_of_unstated_length_is_counted_as_it_comes(small):
    response = small.http.post(
        "/v1/models", content=iter([b" " * 600] * 2), headers={"Content-Type": "application/json"}
    )
    assert "ODDNODES_MAX_REQUEST_BYTES" in detail_of(response, 413)


def test_too_many_trials_are_refused(small):
    assert "MAX_TRIALS" in detail_of(small.post("experiments", scenario="links", trials=4), 422)


def test_a_full_queue_refuses_work_until_a_job_is_cancelled(tmp_path):
    with Server(tmp_path, "--no-worker", max_queued_jobs=1) as server:
        waiting = server.post_graph("a,b\n", wait=0).json()
        assert "MAX_QUEUED_JOBS" in detail_of(server.post_graph("a,b\n", wait=0), 429)
        assert server.http.post(f"/v1/jobs/{waiting['id']}/cancel").json()["status"] == "cancelled"
        assert not server.stored_files()
        assert server.post_graph("a,b\n", wait=0).status_code == 202


@pytest.mark.parametrize(
    ("setting", "value"), [("max_job_seconds", 1), ("max_job_memory_bytes", 10**6)]
)
def test_a_job_past_a_limit_is_stopped(tmp_path, setting, value):
    with Server(tmp_path, **{setting: value}) as server:
        assert setting.upper() in detail_of(server.post("experiments", **SLOW), 422)


def test_a_wrong_setting_is_named(tmp_path):
    assert "ODDNODES_MAX_NODES" in run_command(tmp_path, "serve", max_nodes="many").stderr
