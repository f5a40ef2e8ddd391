"""Postgres goes away in the middle of a fit, with another job queued."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.faults.probes import Probes
from benchmarks.measuring import duration, seconds_of
from benchmarks.transfers import write_transfers
from tests.postgres import Postgres, running_postgres
from tests.servers import Server, eventually


class Cluster(NamedTuple):
    postgres: Postgres
    probes: Probes


@contextmanager
def serving(folder: Path) -> Iterator[Cluster]:
    with running_postgres() as postgres:
        settings = {"database_url": postgres.url, "look_up_timeout_seconds": ""}
        with Server(folder, worker_processes=1, **settings) as server:
            model = server.fit(server.upload(**write_transfers(folder, 30_000)), detector="oddball")
            yield Cluster(postgres, Probes(server, model, **settings))


def _outage(cluster: Cluster, fault: str, outage: AbstractContextManager, seconds: float) -> None:
    server, graph_id = cluster.probes.server, cluster.probes.model["graph_id"]
    fit, queued = (
        server.post("models", wait=0, graph_id=graph_id, detector=detector).json()
        for detector in ("dnoda", "oddball")
    )
    eventually(lambda: server.get(f"/v1/jobs/{fit['id']}")["status"] != "queued")
    processes = server.job_processes()
    with cluster.probes.during(fault) as seen:
        with outage:
            time.sleep(seconds)
            server.http.get("/metrics").raise_for_status()
        back = time.perf_counter()
        ready = seconds_of(lambda: eventually(lambda: server.http.get("/ready").is_success))
        eventually(lambda: server.http.get(f"/v1/jobs/{fit['id']}").is_success)
        statuses = [server.finished(job)["status"] for job in (fit, queued)]
        assert statuses == ["ready", "ready"] and server.job_processes() == processes, statuses
        ended = duration(time.perf_counter() - back)
        seen.outcome = f"ready after {duration(ready)}; both jobs done after {ended}"


def restart(cluster: Cluster) -> None:
    _outage(cluster, "Postgres restarts", cluster.postgres.down(), 0.8)


def failover(cluster: Cluster) -> None:
    _outage(cluster, "Postgres is read-only for 2 s", cluster.postgres.read_only(), 2)


def suspension(cluster: Cluster) -> None:
    _outage(cluster, "Postgres is suspended for 12 s", cluster.postgres.suspended(), 12)


def long_outage(cluster: Cluster) -> None:
    _outage(cluster, "Postgres is down for 20 s", cluster.postgres.down(), 20)


SCENARIOS = (restart, failover, suspension, long_outage)
