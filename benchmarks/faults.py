"""Random kills, many clients at once, and a gzip bomb."""

import gzip
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.measuring import header, measured, resident_bytes, row
from benchmarks.transfers import write_transfers
from tests.servers import Server, eventually

KILLS, CLIENTS, SOAK_SECONDS = 30, 16, 120


def run(folder: Path) -> None:
    header("Fault", "Outcome")
    with Server(folder / "kills") as server:
        kills(server, write_transfers(folder, 200_000))
    with Server(folder / "soak") as server:
        soak(server, write_transfers(folder, 30_000))
    with Server(folder / "bomb", max_unpacked_bytes=2**31, max_job_memory_bytes=10**9) as server:
        bomb(server)


def kills(server: Server, files: dict[str, Path]) -> None:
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
    eventually(lambda: all(path.suffix == ".joblib" for path in server.stored_files()), 30)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    row(f"{KILLS} kill -9s of the server or its jobs", f"{counts}; no stray file")


def soak(server: Server, files: dict[str, Path]) -> None:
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

    memory = []
    with ThreadPoolExecutor(CLIENTS) as clients:
        rounds = clients.map(client, range(CLIENTS))
        for _ in range(4):
            time.sleep(SOAK_SECONDS / 4)
            memory.append(f"{resident_bytes(server.process.pid) / 1e6:.0f}")
        total = sum(rounds)
    failed = sum(count for status, count in statuses.items() if status >= 500)
    row(
        f"{CLIENTS} clients upload, fit, score and delete for {SOAK_SECONDS} s",
        f"{total} rounds, {statuses.total()} requests, {failed} 5xx, {len(server.stored_files())}"
        f" files left; memory after each quarter {', '.join(memory)} MB",
    )


def bomb(server: Server) -> None:
    server.upload("a,b\n")
    packed = gzip.compress(b"a,b\n" * 2**24) * 160  # 10 GiB
    with measured(server.process.pid) as cost:
        refusal = server.post_graph(packed)
    assert "ODDNODES_MAX_UNPACKED_BYTES" in refusal.json()["detail"], refusal.text
    row(
        f"A {len(packed) / 1e6:.0f} MB gzip of 10 GiB, limit 2 GiB",
        f"{refusal.status_code}: {cost}",
    )
