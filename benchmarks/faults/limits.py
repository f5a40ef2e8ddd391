"""Each limit, on a server whose processes may each allocate 2 GiB."""

import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.measuring import GB, measured, row
from oddnodes import machine
from oddnodes.settings import GIB, Settings
from tests.servers import Server


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    limits = {
        "max_upload_bytes": 2**25,
        "max_unpacked_bytes": 2 * GIB,
        "max_nodes": 100_000,
        "max_job_memory_bytes": GIB,
    }
    with Server(folder, prefix=("prlimit", f"--data={2 * GIB}"), **limits) as server:
        server.upload("a,b\n")
        yield server


def past_limits(server: Server) -> None:
    def scoring(**body: object) -> Callable[[], httpx.Response]:
        request = {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
        return lambda: server.http.post("/v1/models/any/score", **request)

    def upload(edges: str | bytes) -> Callable[[], httpx.Response]:
        return lambda: server.post_graph(edges)

    def experiment(**body: object) -> Callable[[], httpx.Response]:
        return lambda: server.post("experiments", scenario="links", **body)

    columns = "source,target," + ",".join(f"c{n}" for n in range(5000)) + "\n" + "1," * 5001 + "1\n"
    for what, request, named in (
        ("An upload of 40 MB, limit 32 MiB", upload(b"a,b\n" * 10**7), "MAX_UPLOAD_BYTES"),
        (
            "A 10 MB gzip of 10 GiB, limit 2 GiB",
            upload(gzip.compress(b"a,b\n" * 2**24) * 160),
            "MAX_UNPACKED_BYTES",
        ),
        ("5,002 columns", upload(columns), "MAX_COLUMNS"),
        (
            "500,000 nodes, limit 100,000",
            upload("".join(f"{node},{node + 1}\n" for node in range(500_000))),
            "MAX_NODES",
        ),
        ("A generated graph past it", experiment(generator={"nodes": 10**6}), "MAX_NODES"),
        ("100,000 trials", experiment(trials=100_000), "MAX_TRIALS"),
        ("A body of 20 MB", scoring(nodes=["x" * 20_000_000]), "MAX_REQUEST_BYTES"),
        ("An id of 15 MB", scoring(nodes=["x" * 15_000_000]), "at most 1000 characters"),
        ("300,000 nodes in a call", scoring(nodes=["x"] * 300_000), "at most 10000"),
        ("4 million lists in a call", scoring(nodes=[[]] * 4_000_000), "400,000 lists"),
    ):
        with measured(server.process.pid) as cost:
            refusal = request()
        assert named in refusal.json()["detail"], refusal.text
        row(what, f"{refusal.status_code}: {cost}")
    defaults = Settings()
    row(
        f"Defaults with {machine.memory_bytes() / GB:.1f} GB and {machine.cores()} cores",
        f"jobs {defaults.max_job_memory_bytes / GB:.1f} GB,"
        f" cache {defaults.cache_bytes / GB:.1f} GB",
    )


SCENARIOS = (past_limits,)
