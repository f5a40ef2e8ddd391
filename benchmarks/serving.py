"""The scoring call: throughput beside MLServer, latency with new transfers, and the start."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.measuring import duration, header, row, seconds_of, warm_median
from benchmarks.peer import program
from benchmarks.transfers import DAY, YEAR_START, write_transfers
from tests.servers import KEY, Server, eventually

_NAIVE_BAYES = """
import joblib, numpy, sklearn.naive_bayes
rows = numpy.random.default_rng(0).normal(size=(1000, 19))
joblib.dump(sklearn.naive_bayes.GaussianNB().fit(rows, rows[:, 0] > 1), "model.joblib")
"""

_EMPTY_ROUTE = """
import socket, sys, fastapi, uvicorn
app = fastapi.FastAPI()

@app.post("/")
async def empty():
    return {}

config = uvicorn.Config(app, access_log=False, log_level="warning")
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""


def run(folder: Path) -> None:
    header("Work", "Measured")
    with Server(folder / "server") as server:
        for transfers in (100_000, 10_000_000):
            files = write_transfers(folder, transfers)
            graph = server.upload(**files)
            model = server.fit(graph)["id"]
            # Drawn from the rows, so that busy accounts are asked about as often as they pay.
            accounts = pl.read_csv(files["edges"], n_rows=20_000)["source"].to_list()
            if transfers == 100_000:
                throughput(server, model, accounts[0])
            times = [new_transfers(server, model, accounts, call) for call in range(520)][20:]
            row(f"Fusion, 10 new edges, reasons, {transfers:,} transfers", percentiles(times))
            start(server, model, accounts[0], transfers)
        during_a_fit(server, model, server.upload(**write_transfers(folder, 1_000_000)), accounts)


def percentiles(seconds: list[float]) -> str:
    middle, tail = np.percentile(seconds, [50, 99])
    return f"median {duration(middle)}, 99th percentile {duration(tail)}"


def new_transfers(server: Server, model: str, accounts: list[str], call: int) -> float:
    """Ten transfers to and from one account, which is new in every other call."""
    centre, *others = accounts[11 * call : 11 * call + 11]
    centre = centre if call % 2 else "new"
    edges = [
        dict(zip(("source", "target"), (other, centre)[:: 1 if place < 8 else -1], strict=True))
        | {"weight": 9000 + place, "time": YEAR_START + 364 * DAY + 600 * place}
        for place, other in enumerate(others)
    ]
    return seconds_of(lambda: server.score(model, [centre], edges=edges, explain=True))


def during_a_fit(server: Server, model: str, graph: dict, accounts: list[str]) -> None:
    fit, times = server.post("models", wait=0, graph_id=graph["id"]).json(), []
    while server.get(f"/v1/jobs/{fit['id']}")["finished_at"] is None:
        for account in accounts[len(times) % 10_000 :][:50]:
            times.append(seconds_of(lambda account=account: server.score(model, [account])))
            time.sleep(0.005)
    row(f"Look-ups throughout a fit on {graph['transactions']:,} transfers", percentiles(times))


def start(server: Server, model: str, account: str, transfers: int) -> None:
    def first_score() -> None:
        server.kill()
        server.start()
        server.score(model, [account])

    row(f"Start to the first score, {transfers:,} transfers", duration(warm_median(first_score)))


def throughput(server: Server, model: str, account: str) -> None:
    server.score(model, [account])
    before = server.get("/v1/audit", limit=0)["total"]
    ours, answered = wrk(
        server.folder, f"{server.url}/v1/models/{model}/score", {"nodes": [account]}
    )
    assert server.get("/v1/audit", limit=0)["total"] - before >= answered
    row("One-node calls a second, with key check and audit", f"{ours:,.0f}")
    empty = empty_route(server.folder)
    row("An empty FastAPI route, and our share of its rate", f"{empty:,.0f}, {ours / empty:.0%}")
    row("Calls a second that compute: naive Bayes on 19 sent features", f"{computing(server):,.0f}")
    theirs = max(mlserver(server.folder / f"mlserver-{count}", count) for count in (0, 1))
    row("MLServer with naive Bayes, the better of 0 and 1 workers", f"{theirs:,.0f}")


def computing(server: Server) -> float:
    """The work that MLServer is given, with key check and audit besides."""
    rows = np.random.default_rng(0).normal(size=(1000, 19))
    nodes = pl.DataFrame({"node": [f"n{number}" for number in range(len(rows))]})
    graph = server.upload(
        "source,target\nn0,n1\n",
        features=nodes.hstack(pl.DataFrame(rows)).write_csv(),
        labels=nodes.with_columns(label=rows[:, 0] > 1).write_csv(),
    )
    model = server.fit(graph, detector="gloda", preset="classic")["id"]
    body = {"nodes": ["new"], "features": {"new": [0.1] * 19}}
    server.score(model, **body)
    return wrk(server.folder, f"{server.url}/v1/models/{model}/score", body)[0]


def empty_route(folder: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", _EMPTY_ROUTE, str(listener.fileno())]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                httpx.post(url, trust_env=False, timeout=60)
                return wrk(folder, url, {})[0]
            finally:
                process.kill()


def wrk(folder: Path, url: str, body: dict) -> tuple[float, int]:
    """Requests a second and in all, over 8 connections for 10 seconds."""
    script = folder / "post.lua"
    script.write_text(f"wrk.method = 'POST'\nwrk.body = '{json.dumps(body)}'\n")
    headers = ["-H", f"Authorization: Bearer {KEY}", "-H", "Content-Type: application/json"]
    command = ["wrk", "-t1", "-c8", "-d10s", "-s", script, *headers, url]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report, report
    rate, count = (re.search(p, report)[1] for p in (r"Requests/sec:\s*(\S+)", r"(\d+) requests"))
    return float(rate), int(count)


def mlserver(folder: Path, workers: int) -> float:
    folder.mkdir()
    subprocess.run([program("mlserver"), "-c", _NAIVE_BAYES], cwd=folder, check=True)
    model = {"name": "nb", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "model-settings.json").write_text(json.dumps(model))
    settings = {"host": "127.0.0.1", "parallel_workers": workers, "debug": False}
    for port in ("http_port", "grpc_port", "metrics_port"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            settings[port] = free.getsockname()[1]
    (folder / "settings.json").write_text(json.dumps(settings))
    url = f"http://127.0.0.1:{settings['http_port']}/v2/models/nb/infer"
    body = {"inputs": [{"name": "x", "shape": [1, 19], "datatype": "FP64", "data": [0.1] * 19}]}

    def answers() -> bool:
        assert process.poll() is None, "MLServer has stopped"
        with suppress(httpx.TransportError):
            return httpx.post(url, json=body, trust_env=False).is_success
        return False

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(
        [program("mlserver", "mlserver"), "start", "."], cwd=folder, **quiet
    ) as process:
        try:
            eventually(answers, 60)
            return wrk(folder, url, body)[0]
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # it can hang when asked to stop
