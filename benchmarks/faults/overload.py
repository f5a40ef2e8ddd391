"""Heavy, malformed and abandoned requests, and a locked SQLite."""

import json
import socket
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from benchmarks.faults.probes import Probes, send
from benchmarks.measuring import duration, seconds_of
from benchmarks.transfers import write_transfers
from oddnodes.machine import raise_open_file_limit
from tests.servers import Server, eventually

STALL_SECONDS = 3
JSON = {"Content-Type": "application/json"}


@contextmanager
def serving(folder: Path) -> Iterator[Probes]:
    raise_open_file_limit()
    settings = {"stall_seconds": STALL_SECONDS, "look_up_timeout_seconds": ""}  # empty: the default
    with Server(folder, **settings) as server:
        graph = server.upload(**write_transfers(folder, 400_000))
        probes = Probes(server, server.fit(graph, detector="oddball"))
        # Importing and compiling hold up calls once after a start, whatever the load.
        server.score(probes.model["id"], probes.nodes[:1], explain=True)
        small = server.upload("a,b\nb,c\n")["id"]
        for part in ("statistics", "edges"):
            server.http.get(f"/v1/graphs/{small}/{part}").raise_for_status()
        yield probes


def _abandon(probes: Probes, connections: list[socket.socket], after: float) -> str:
    time.sleep(after)
    for connection in connections:
        connection.close()
    process = psutil.Process(probes.server.process.pid)
    idle = seconds_of(lambda: eventually(lambda: process.cpu_percent(0.25) < 40, 120))
    return f"idle {duration(idle)} after the callers left"


def malformed(probes: Probes) -> None:
    path = f"/v1/models/{probes.model['id']}/score"
    bodies = [
        json.dumps({"nodes": [], "features": {str(node): value for node in range(3000)}}).encode()
        for value in ([[]] * 100, [[]] * 1000, [*[0.5] * 500, []])
    ]
    with probes.during("Scoring bodies of up to 12 MB, malformed throughout") as seen:
        statuses = [
            probes.server.http.post(path, content=b, headers=JSON).status_code for b in bodies
        ]
        seen.outcome = ", ".join(map(str, statuses))


def statistics(probes: Probes) -> None:
    path = f"/v1/graphs/{probes.model['graph_id']}/statistics"
    with probes.during("45 abandoned `statistics` calls") as seen:
        seen.outcome = _abandon(probes, [send(probes.server, path) for _ in range(45)], 1)


def explanations(probes: Probes) -> None:
    path = f"/v1/models/{probes.model['id']}/score"
    body = json.dumps({"nodes": probes.nodes, "explain": True}).encode()
    edge = {"source": probes.nodes[-1], "target": "new", "weight": 1}
    with probes.during("70 abandoned `explain` calls of 2,000 nodes") as seen:
        connections = [send(probes.server, path, body) for _ in range(70)]
        live = seconds_of(lambda: probes.server.score(probes.model["id"], ["new"], edges=[edge]))
        seen.outcome = f"a live call took {duration(live)}; {_abandon(probes, connections, 2)}"


def long_experiment(probes: Probes) -> None:
    server = probes.server
    job = server.post("experiments", wait=0, scenario="mixed", trials=10_000).json()
    path = f"/v1/jobs/{job['id']}"
    eventually(lambda: server.get(path)["progress"] > 0)
    with probes.during("10,000 trials; 1,000 `?wait=600` calls in 3 s, abandoned") as seen:
        connections = []
        for _ in range(1000):
            connections.append(send(server, f"{path}?wait=600"))
            time.sleep(0.003)
        upload = seconds_of(lambda: server.upload("a,b\n" * 20))
        seen.outcome = f"an upload took {duration(upload)}; {_abandon(probes, connections, 1)}"
    server.http.delete(f"/v1/experiments/{job['id']}").raise_for_status()


def stalled_downloads(probes: Probes) -> None:
    path = f"/v1/graphs/{probes.model['graph_id']}/edges"
    with probes.during("40 stalled `/edges` downloads") as seen:
        seen.outcome = _abandon(probes, [send(probes.server, path) for _ in range(40)], 3)
        probes.server.http.get(path).raise_for_status()


def trial_downloads(probes: Probes) -> None:
    server = probes.server
    trial = server.create(
        "experiments", scenario="links", trials=1, graph_id=probes.model["graph_id"]
    )
    path = f"/v1/experiments/{trial['id']}/trials/0/after"
    expected = server.http.get(path).content
    with probes.during("6 trial downloads at once") as seen, ThreadPoolExecutor(6) as callers:
        whole = sum(callers.map(lambda _: server.http.get(path).content == expected, range(6)))
        seen.outcome = f"{whole} whole"


def large_audit_page(probes: Probes) -> None:
    server, nodes = probes.server, [f"{number:0500}" for number in range(10_000)]
    for _ in range(20):
        server.score(probes.model["id"], nodes)
    query = {"key": "(ODDNODES_API_KEY)", "action": "score"}
    with (
        probes.during("An audit page with 20 entries of 5 MB") as seen,
        server.http.stream("GET", "/v1/audit", params=query) as page,
    ):
        seen.outcome = f"{sum(map(len, page.iter_raw())) / 1e6:.0f} MB read"


def silent_connections(probes: Probes) -> None:
    with probes.during(
        f"1,000 connections that send nothing, with {STALL_SECONDS} s allowed"
    ) as seen:
        connections = [send(probes.server, None) for _ in range(1000)]
        closed = seconds_of(lambda: [connection.recv(1) for connection in connections])
        seen.outcome = f"closed after {duration(closed)}"
    for connection in connections:
        connection.close()


def locked_sqlite(probes: Probes) -> None:
    file = probes.server.folder / "data/oddnodes.db"
    with probes.during("A write lock held on SQLite for 3 s") as seen:
        with closing(sqlite3.connect(file, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            time.sleep(3)
        back = seconds_of(lambda: eventually(lambda: probes.server.http.get("/ready").is_success))
        seen.outcome = f"ready {duration(back)} later"


SCENARIOS = (
    malformed,
    statistics,
    explanations,
    long_experiment,
    stalled_downloads,
    trial_downloads,
    large_audit_page,
    silent_connections,
    locked_sqlite,
)
