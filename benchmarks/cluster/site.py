"""A server on Postgres, S3 and Dask, all on this machine, and what its jobs cost."""

import io
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.cluster.ledger import Ledger
from tests.dask_cluster import DaskCluster, running_dask
from tests.postgres import running_postgres
from tests.s3 import BUCKET, S3, running_s3
from tests.servers import Server

WARM_UP = 200_000  # transfers, whose jobs load the libraries and the kernels
_SECONDS_BETWEEN_LOOKS, _SECONDS_TO_START = 0.5, 2


@dataclass
class JobCost:
    resource: dict[str, Any]
    seconds: float = 0
    stages: Counter[str] = field(default_factory=Counter)  # seconds, as the job reports them
    worker_bytes: int = 0  # the most that any one had resident
    job_bytes: int = 0  # likewise, of the job's own process
    disk_bytes: int = 0  # the most that it added, with the bucket's files and the cache
    moved_bytes: int = 0  # between all processes, the bucket's included


@dataclass
class Site:
    server: Server
    s3: S3
    dask: DaskCluster

    def export(self, transfers: int, ending: str) -> list[tuple[str, tuple[None, str]]]:
        """Put a ledger in the bucket, and give the fields of the upload that names it."""
        ledger, folder = Ledger(transfers), f"exports/{transfers}-{ending}"
        for number, table in enumerate(ledger.files()):
            file = io.BytesIO()
            if ending == "csv":
                table.write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")
            else:
                table.write_parquet(file)
            self.s3.client.put(f"{folder}/{number:03}.{ending}", file.getvalue())
        self.s3.client.put(f"{folder}.csv", ledger.reports().write_csv().encode())
        url = f"s3://{BUCKET}/{folder}"
        return [("edges", (None, f"{url}/")), ("labels", (None, f"{url}.csv"))]

    def jobs(self, upload: list[tuple[str, tuple[None, str]]]) -> Iterator[tuple[str, JobCost]]:
        """An upload, a fit with its defaults, and a scoring of the same graph."""
        graph = self.cost(self.server.http.post("/v1/graphs?wait=0", files=upload))
        yield "Upload", graph
        asked = {"graph_id": graph.resource["id"]}
        model = self.cost(self.server.post("models", wait=0, detector="timeline", **asked))
        yield "Fit", model
        asked["model_id"] = model.resource["id"]
        yield "Scoring", self.cost(self.server.post("scorings", wait=0, **asked))

    def cost(self, accepted: httpx.Response) -> JobCost:
        assert accepted.status_code == 202, accepted.text
        cost, workers = JobCost(accepted.json()), self.dask.workers()
        path = f"/v1/{cost.resource['kind']}/{cost.resource['id']}"
        sent, used = _bytes_on_loopback(), shutil.disk_usage(self.server.folder).used
        started = looked = time.perf_counter()
        while cost.resource["status"] in ("queued", "running"):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            cost.resource, before = self.server.get(path), looked
            cost.stages[cost.resource["stage"]] += (looked := time.perf_counter()) - before
            cost.disk_bytes = max(
                cost.disk_bytes, shutil.disk_usage(self.server.folder).used - used
            )
            with suppress(psutil.NoSuchProcess):
                # Finding the process takes longer than all the rest, on cores that are being timed.
                if looked - started < _SECONDS_TO_START:
                    own = self.server.job_processes()
                cost.worker_bytes = max(cost.worker_bytes, _most_resident(workers.values()))
                cost.job_bytes = max(cost.job_bytes, _most_resident(own))
        assert cost.resource["status"] == "ready", cost.resource["error"]
        assert self.dask.workers().keys() == workers.keys(), "a worker has died"
        cost.seconds, cost.moved_bytes = looked - started, _bytes_on_loopback() - sent
        return cost


def _most_resident(processes: Iterable[psutil.Process]) -> int:
    return max((process.memory_info().rss for process in processes), default=0)


def _bytes_on_loopback() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


@contextmanager
def running_site(folder: Path, workers: int) -> Iterator[Site]:
    with (
        running_s3(volume_megabytes=4096) as s3,
        running_postgres() as postgres,
        running_dask(folder / "dask", workers) as dask,
        Server(
            folder / "server",
            database_url=postgres.url,
            storage_url=f"s3://{BUCKET}/stored",
            import_url=f"s3://{BUCKET}/exports",
            storage_cache_bytes=2**31,
            storage_timeout_seconds=30,  # the bucket shares the cores and the disk
            cluster=dask.address,
        ) as server,
    ):
        yield Site(server, s3, dask)
