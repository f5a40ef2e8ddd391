import signal
from contextlib import ExitStack

import psycopg
import pytest

from tests.postgres import postgres_url
from tests.servers import Process, Server, eventually, run_command

EXPERIMENT = {"scenario": "mixed", "trials": 320, "seed": 5}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as running:
        url = running.enter_context(postgres_url())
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
