import signal
import subprocess
from contextlib import ExitStack

import psycopg
import pytest

from tests.postgres import running_postgres
from tests.servers import Process, Server, eventually, run_command

EXPERIMENT = {"scenario": "mixed", "trials": 320, "seed": 5}


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as running:
        yield running


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as running:
        url = postgres.url
        shared = {"database_url": url, "worker_processes": 1}
        workers = [
            running.enter_context(Process(folder, "worker", worker_id=name, **shared))
            for name in ("one", "two")
        ]
        apis = [running.enter_context(Server(folder, "--no-worker", **shared)) for _ in range(2)]
        for worker in workers:
            worker.wait_for_log("taking jobs")
        yield apis, workers, url


def test_replicas_give_the_results_of_a_single_process(cluster, server, fusion, payment_files):
    (first, second), _, _ = cluster
    model = second.fit(first.upload(**payment_files), options={"trees": 40}, name="prod")
    rows = first.scores(model)
    assert rows == server.scores(fusion)
    call = {"edges": [{"source": rows[0]["node"], "target": "new", "weight": 9}], "explain": True}
    expected = server.score(fusion["id"], ["new"], **call)["scores"]
    assert [api.score("prod", ["new"], **call)["scores"] for api in (first, second)] == [
        expected
    ] * 2
    assert first.http.delete(f"/v1/graphs/{model['graph_id']}").status_code == 409
    assert first.http.delete("/v1/models/prod").status_code == 204
    assert second.http.post("/v1/models/prod/score", json={"nodes": ["a"]}).status_code == 404


def test_a_backup_of_postgres_restores(cluster, postgres, tmp_path):
    (first, _), _, url = cluster
    graph = first.upload("a,b\nb,c\n")
    edges = f"/v1/graphs/{graph['id']}/edges"
    assert run_command(first.folder, "backup", tmp_path, database_url=url).returncode == 0
    postgres.execute("CREATE DATABASE restored")
    restored = url.removesuffix("postgres") + "restored"
    subprocess.run(["pg_restore", "--dbname", restored, tmp_path / "database.dump"], check=True)
    with Server(tmp_path, "--no-worker", database_url=restored) as server:
        assert server.http.get(edges).raise_for_status().text == first.http.get(edges).text


def test_a_user_who_may_create_nothing_is_told_so(postgres, tmp_path):
    postgres.execute("CREATE DATABASE bare", "CREATE USER guest")
    url = postgres.url.replace("oddnodes@", "guest@").removesuffix("postgres") + "bare"
    (line,) = run_command(tmp_path, "serve", database_url=url).stderr.splitlines()
    assert "needs CREATE" in line


@pytest.mark.parametrize("outage", ["read_only", "down"])
def test_a_job_outlasts_an_outage_and_calls_are_told_to_retry(cluster, postgres, outage):
    (first, _), _, _ = cluster
    experiment = first.post("experiments", wait=0, scenario="mixed", trials=48).json()
    eventually(lambda: first.get(f"/v1/jobs/{experiment['id']}")["progress"] > 0)
    with getattr(postgres, outage)():
        eventually(lambda: first.http.get("/ready").status_code == 503)
        refused = first.post("experiments", wait=0, scenario="links")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert "oddnodes_database_up 0" in first.http.get("/metrics").text
    eventually(lambda: first.http.get("/ready").is_success)
    assert first.finished(experiment)["status"] == "ready"
    eventually(lambda: postgres.execute("SELECT count(*) FROM dbos.workflow_status") == [(0,)])


def test_trials_spread_and_a_dead_workers_share_is_recovered(cluster, server):
    (first, second), (doomed, _), url = cluster
    experiment = first.post("experiments", wait=0, **EXPERIMENT).json()
    with psycopg.connect(url, autocommit=True) as database:

        def busy_workers():
            query = "SELECT executor_id FROM dbos.workflow_status WHERE status = 'PENDING'"
            return {worker for (worker,) in database.execute(query)}

        def stopped_in_a_task():
            doomed.process.send_signal(signal.SIGSTOP)
            if busy_workers() == {"one", "two"}:
                return True
            doomed.process.send_signal(signal.SIGCONT)

        eventually(stopped_in_a_task)
    doomed.kill()
    assert run_command(first.folder, "recover", "one", database_url=url).stdout.endswith(": 1\n")
    results = second.finished(experiment)["results"]
    assert results == server.create("experiments", **EXPERIMENT)["results"]
