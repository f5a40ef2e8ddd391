"""Jobs on a real scheduler with two workers, from a server on Postgres and S3."""

import io
import os
import signal
import socket
import time
from contextlib import closing
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from oddnodes.core.detectors.timeline import scoring
from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.graph.tables import transfer_table
from oddnodes.core.partitions.workspace import HERE
from oddnodes.core.types import no_progress
from oddnodes.errors import ClusterUnavailableError, LimitError, OddnodesError
from oddnodes.settings import Settings
from tests.core.detectors.timeline.samples import fitted
from tests.dask_cluster import running_dask
from tests.postgres import running_postgres
from tests.s3 import running_s3
from tests.servers import Server, eventually

TIMELINE = {"detector": "timeline", "options": {"trees": 10}}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with running_dask(tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, dask):
    with (
        running_s3() as s3,
        running_postgres() as postgres,
        Server(
            tmp_path_factory.mktemp("site"),
            database_url=postgres.url,
            storage_url="s3://bank/own",
            cluster=dask.address,
            cache_bytes=5_000_000,  # so that the server builds its index on disk
            partition_rows=30_000,
        ) as server,
    ):
        yield SimpleNamespace(server=server, s3=s3)
        server.kill()


@cache
def bank():
    return simulate_bank(people=2200, days=90, seed=3).labelled("flags")


@cache
def ledger():
    shuffled = np.random.default_rng(0).permutation(len(bank().transfers)).astype(np.int32)
    return transfer_table(bank(), shuffled)


@pytest.fixture(scope="module")
def flagged(site, server):
    """The same graph and model, on the cluster and on one machine."""
    assert len(ledger()) > 100_000
    made = []
    for each in (site.server, server):
        graph = each.upload(ledger().write_csv(), edge_label="flag", label_delay=5)
        made.append(SimpleNamespace(graph=graph, model=each.fit(graph, **TIMELINE)))
    again = server.create("scorings", model_id=made[1].model["id"], graph_id=graph["id"])
    made[1].scoring = scores(server, again)
    return made


def scores(server, resource):
    """Of transfers and of accounts."""
    path = f"/v1/{resource['kind']}/{resource['id']}"
    files = (server.http.get(f"{path}/{of}?format=parquet") for of in ("transfers", "scores"))
    return [pl.read_parquet(io.BytesIO(file.raise_for_status().content)) for file in files]


def assert_same_scores(found, expected):
    for table, wanted, key in zip(found, expected, ("id", "node"), strict=True):
        table, wanted = (one.sort(key) for one in (table, wanted))
        assert_frame_equal(table, wanted, abs_tol=1e-9, rel_tol=0)


def without(resource, *names):
    own = ("id", "report", "created_at", "finished_at", "graph_id", *names)
    return {name: value for name, value in resource.items() if name not in own}


def tasks_run(dask):
    return dask.client.run(lambda dask_worker: dask_worker.state.executed_count)


def interrupt(dask, where, how):
    """Have one worker call `how` when it next begins a task, or a step of a pass."""

    def arm():
        from oddnodes.cluster import remote
        from oddnodes.core.detectors.timeline import walking

        owner = walking if where == "Described" else remote
        usual = getattr(owner, where)

        def once(*arguments):
            setattr(owner, where, usual)
            how()
            return usual(*arguments)

        setattr(owner, where, once)

    dask.client.run(arm, workers=[worker := min(dask.workers())])
    return worker


def hold(dask, folder):
    """Stop the next pass in its middle. The job goes on once the returned file is removed."""
    held = folder / "held"

    def wait():
        held.touch()
        while held.exists():
            time.sleep(0.02)

    interrupt(dask, "Described", wait)
    return held


def start_scoring(site, flagged):
    asked = {"model_id": flagged[0].model["id"], "graph_id": flagged[0].graph["id"]}
    return site.server.post("scorings", wait=0, **asked).json()


def cluster_of(address, folder, progress=no_progress, **settings):
    from oddnodes.cluster.workspace import Cluster

    return closing(Cluster(Settings(cluster=address, data_dir=folder, **settings), progress))


def test_an_upload_and_a_fit_give_what_one_machine_gives(site, server, flagged):
    spread, alone = flagged
    assert without(spread.graph, "total_weight") == without(alone.graph, "total_weight")
    assert spread.graph["total_weight"] == pytest.approx(alone.graph["total_weight"])
    assert without(spread.model) == without(alone.model)
    expected = scores(server, alone.model)
    assert_same_scores(scores(site.server, spread.model), expected)
    top = f"transfers/{expected[0]['id'][0]}"
    explained = site.server.get(f"/v1/models/{spread.model['id']}/{top}")
    assert explained["reasons"]
    assert explained == server.get(f"/v1/models/{alone.model['id']}/{top}")


def test_a_hub_in_nine_rows_of_ten_uses_every_worker_and_changes_no_score(site, server, dask):
    turn = pl.int_range(pl.len()) % 20
    table = (
        ledger()
        .drop("flag", "transfer_id")
        .with_columns(
            source=pl.when(turn < 9).then(pl.lit("hub")).otherwise("source"),
            target=pl.when(turn > 10).then(pl.lit("hub")).otherwise("target"),
        )
    )
    table[:-3000].write_parquet(file := io.BytesIO())
    found = []
    for each in (site.server, server):
        counts = [tasks_run(dask)]
        graph = each.upload(file.getvalue())
        counts.append(tasks_run(dask))
        model = each.fit(graph, **TIMELINE)
        counts.append(tasks_run(dask))
        later = each.upload(table[-3000:].write_csv(), base=graph["id"])
        scored = each.create("scorings", model_id=model["id"], graph_id=later["id"])
        counts.append(tasks_run(dask))
        growth = np.diff([[count[worker] for worker in counts[0]] for count in counts], axis=0)
        assert (growth > 1).all() if each is site.server else not growth.any()
        found.append((scores(each, model), scores(each, scored)))
    for spread, alone in zip(*found, strict=True):
        assert_same_scores(spread, alone)


@pytest.mark.parametrize("partition_rows", [1000, 7001, 1_000_000])
def test_the_number_of_partitions_changes_no_score(dask, tmp_path, partition_rows):
    model = fitted("positives").model
    graph = replace(bank(), label_delay=3)

    def score(workspace):
        source = scoring.feed_for(model, graph, workspace)
        return vars(scoring.score_feed(model, source, None, no_progress, None, workspace))

    with cluster_of(dask.address, tmp_path, partition_rows=partition_rows) as cluster:
        found = score(cluster)
    assert found["loops"].any()
    for name, expected in score(HERE).items():
        np.testing.assert_allclose(found[name], expected, rtol=0, atol=1e-12)


def test_trials_and_periods_are_spread_too(site, server, dask):
    trials = {"scenario": "mixed", "trials": 5, "generator": {"nodes": 200}}
    found = []
    for each in (site.server, server):
        graph = each.upload(ledger().head(5000).write_csv())
        for kind, asked in (
            ("experiments", trials),
            ("comparisons", {"graph_id": graph["id"], "period": "month"}),
        ):
            before = tasks_run(dask)
            found.append(without(each.create(kind, **asked)))
            is_used = [count > before[worker] for worker, count in tasks_run(dask).items()]
            assert is_used == [each is site.server] * 2
    assert found[:2] == found[2:]


def test_an_outage_of_s3_in_the_middle_of_a_job_loses_nothing(site, dask, flagged, tmp_path):
    held = hold(dask, tmp_path)
    job = start_scoring(site, flagged)
    eventually(held.exists)
    with site.s3.suspended():
        held.unlink()
        eventually(lambda: list(site.server.folder.glob("data/s3-scratch/*/draft")), 60)
        assert site.server.http.get("/ready").status_code == 503
    assert site.server.finished(job)["status"] == "ready"
    assert_same_scores(scores(site.server, job), flagged[1].scoring)


def test_a_cancelled_job_leaves_nothing_on_the_cluster(site, dask, flagged, tmp_path):
    def held_on_workers():
        counts = dask.client.run(lambda dask_worker: len(dask_worker.state.tasks))
        return sum(counts.values())

    held = hold(dask, tmp_path)
    job = start_scoring(site, flagged)
    eventually(held.exists)
    assert site.server.get(f"/v1/jobs/{job['id']}")["status"] == "running"
    assert held_on_workers()
    assert site.server.http.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not held_on_workers(), 60)
    held.unlink()


def test_a_killed_worker_loses_nothing(site, server, dask, flagged):
    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def replaced(worker):
        return len(workers := dask.client.nthreads()) == 2 and worker not in workers

    victim = interrupt(dask, "run", die)
    graph = site.server.upload(ledger().write_csv(), edge_label="flag", label_delay=5)
    eventually(lambda: replaced(victim), 60)
    victim = interrupt(dask, "Described", die)
    model = site.server.fit(graph, **TIMELINE)
    eventually(lambda: replaced(victim), 60)
    assert_same_scores(scores(site.server, model), scores(server, flagged[1].model))


def test_a_workers_fault_reaches_the_job_without_its_data(dask, tmp_path):
    with (
        cluster_of(dask.address, tmp_path) as cluster,
        pytest.raises(OddnodesError, match=r"^Unexpected ValueError\. A Dask worker's log"),
    ):
        list(cluster.map(int, ["DE-4711"]))
    assert "Unexpected ValueError" in dask.log and "DE-4711" not in dask.log


def test_a_paused_worker_gets_no_work_until_it_goes_on(dask, tmp_path):
    paused, other = sorted(workers := dask.workers())

    def pause_from(share, status):
        def limit(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = share

        dask.client.run(limit, workers=[paused])
        eventually(lambda: dask.client.scheduler_info()["workers"][paused]["status"] == status)

    with cluster_of(dask.address, tmp_path) as cluster:
        pause_from(1e-6, "paused")
        assert set(cluster.map(lambda _: os.getpid(), range(4))) == {workers[other].pid}
        pause_from(0.8, "running")
        assert len(set(cluster.map(lambda _: os.getpid(), range(4)))) == 2


def test_a_frozen_workers_partitions_go_to_the_other(dask, tmp_path, monkeypatch):
    frozen, other = dask.workers().values()
    with cluster_of(dask.address, tmp_path) as cluster:
        cluster.partitions(100_000)
        monkeypatch.setattr("oddnodes.cluster.link._SECONDS_OF_SILENCE", 3)
        frozen.suspend()
        try:
            assert list(cluster.map(lambda _: os.getpid(), range(4))) == [other.pid] * 4
        finally:
            frozen.resume()


def test_a_worker_of_another_release_is_refused(dask, tmp_path, monkeypatch):
    monkeypatch.setattr("oddnodes.cluster.remote.release", lambda: "another")
    with (
        cluster_of(dask.address, tmp_path) as cluster,
        pytest.raises(ClusterUnavailableError, match="does not have this release"),
    ):
        list(cluster.map(abs, [1]))


def test_a_jobs_limit_on_memory_holds_on_the_workers(dask, tmp_path):
    with (
        cluster_of(dask.address, tmp_path, max_job_memory_bytes=1000) as cluster,
        pytest.raises(LimitError, match=r"On a Dask worker.*ODDNODES_MAX_JOB_MEMORY_BYTES"),
    ):
        list(cluster.map(abs, [1]))


def test_a_job_waits_for_a_cluster_that_is_away_and_then_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("oddnodes.cluster.link._SECONDS_TO_CONNECT", 0.1)
    stages = []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with cluster_of(
            address, tmp_path, lambda _, stage: stages.append(stage), cluster_timeout_seconds=1
        ) as cluster:
            assert cluster.partitions(1000) == [slice(0, 1000)] and not stages
            with pytest.raises(ClusterUnavailableError, match="does not answer"):
                cluster.partitions(100_000)
    assert set(stages) == {"waiting for the cluster"}


@pytest.mark.parametrize("address", ["scheduler", "http://scheduler:8787", "tcp://a:1/b"])
def test_a_wrong_address_is_refused(address):
    with pytest.raises(ValueError, match="tcp://scheduler:8786"):
        Settings(cluster=address)


def test_a_job_outlasts_its_scheduler(site, dask, flagged, tmp_path):
    held = hold(dask, tmp_path)
    job = start_scoring(site, flagged)
    eventually(held.exists)
    dask.restart()
    held.unlink()
    assert site.server.finished(job)["status"] == "ready"
    assert_same_scores(scores(site.server, job), flagged[1].scoring)
