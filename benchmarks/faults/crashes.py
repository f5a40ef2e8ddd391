"""Many clients at once under a backup, random kills, and a full disk."""

import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.measuring import resident_bytes, row
from benchmarks.transfers import write_transfers
from tests.servers import Server, eventually, run_command

KILLS, CLIENTS, SOAK_SECONDS = 18, 16, 20


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    with Server(folder) as server:
        yield server


def kills(server: Server) -> None:
    files = write_transfers(server.folder, 50_000)
    graph_id = server.upload(**files)["id"]
    requests = [
        lambda: server.post_graph(**files, wait=0),
        lambda: server.post("models", wait=0, graph_id=graph_id, options={"trees": 20}),
        lambda: server.post("experiments", wait=0, scenario="mixed", trials=48),
    ]

    def result(accepted: dict) -> object:
        resource = server.finished(accepted)
        if resource["status"] != "ready" or resource["kind"] == "experiments":
            return resource.get("results", resource["error"])
        tail = "edges" if resource["kind"] == "graphs" else "scores?format=csv"
        return server.http.get(f"/v1/{resource['kind']}/{resource['id']}/{tail}").content

    undisturbed, seconds = [], []
    for request in requests * 2:
        started = time.monotonic()
        undisturbed.append(result(request().json()))
        seconds.append(time.monotonic() - started)
    rng, outcomes = random.Random(0), Counter()
    for kill in range(KILLS):
        with ThreadPoolExecutor(1) as client:
            response = client.submit(requests[kill % 3])
            time.sleep(rng.uniform(0, seconds[3 + kill % 3]))
            if kill % 2:
                for child in server.job_processes():
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            else:
                server.kill()
        if server.process.poll() is not None:
            server.start()
        if isinstance(response.exception(), httpx.TransportError):
            outcomes["unanswered"] += 1
        else:
            same = result(response.result().raise_for_status().json()) == undisturbed[kill % 3]
            outcomes["ready and equal" if same else "LOST OR CHANGED"] += 1
    for job in server.get("/v1/jobs", limit=1000)["items"]:
        server.finished(job)
    eventually(
        lambda: all(path.suffix in (".joblib", ".parquet") for path in server.stored_files()), 30
    )
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    row(f"{KILLS} kill -9s of the server or its jobs", f"{counts}; no stray file")


def soak(server: Server) -> None:
    files = write_transfers(server.folder, 30_000)
    server.fit(server.upload(**files), detector="oddball")
    kept = server.stored_files()
    statuses, deadline = Counter(), time.monotonic() + SOAK_SECONDS
    server.http.event_hooks["response"] = [lambda response: statuses.update([response.status_code])]

    def client(number: int) -> int:
        rounds = 0
        while time.monotonic() < deadline:
            graph = server.upload(**files)
            model = server.fit(graph, detector=("oddball", "dnoda")[number % 2])
            node = server.scores(model, 10)[0]["node"]
            edges = [{"source": node, "target": "new", "weight": 1}]
            server.score(model["id"], [node])
            server.score(model["id"], ["new"], edges=edges, explain=True)
            for resource in (model, graph):
                server.http.delete(f"/v1/{resource['kind']}/{resource['id']}").raise_for_status()
            rounds += 1
        return rounds

    memory, copy = [], server.folder / "backup"
    with ThreadPoolExecutor(CLIENTS) as clients:
        rounds = clients.map(client, range(CLIENTS))
        for quarter in range(4):
            if quarter == 2:
                run_command(server.folder, "backup", copy).check_returncode()
            time.sleep(SOAK_SECONDS / 4)
            memory.append(f"{resident_bytes(server.process.pid) / 1e6:.0f}")
        total = sum(rounds)
    server.http.event_hooks["response"] = []
    failed = sum(count for status, count in statuses.items() if status >= 500)
    row(
        f"{CLIENTS} clients upload, fit, score and delete for {SOAK_SECONDS} s",
        f"{total} rounds, {statuses.total()} requests, {failed} 5xx,"
        f" {len(server.stored_files() - kept)}"
        f" files left; memory after each quarter {', '.join(memory)} MB",
    )
    with Server(copy) as restored:
        jobs = [restored.finished(job) for job in restored.get("/v1/jobs", limit=1000)["items"]]
        usable = sum(restored.http.get(job["report"]).is_success for job in jobs if job["report"])
    row("A backup taken meanwhile, and restored", f"{usable} of {len(jobs)} resources usable")


def full_disk(server: Server) -> None:
    """On a file system of 64 MB that only this scenario's processes see. Linux only."""
    disk = server.folder / "full" / "disk"
    disk.mkdir(parents=True)
    mounted = ["sh", "-c", 'mount -t tmpfs -o size=64m none "$0" && exec "$@"', disk]
    scenario = [sys.executable, "-m", "benchmarks.faults.small_disk", disk.parent, disk]
    subprocess.run(["unshare", "--mount", "--map-root-user", *mounted, *scenario], check=True)


SCENARIOS = (soak, kills, full_disk)
