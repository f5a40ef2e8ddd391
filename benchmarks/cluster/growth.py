"""Time, memory and traffic as a ledger grows, on two workers of 4 GB. Arguments: its sizes.

The largest takes half an hour, and 50 GB of disk.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from benchmarks.cluster.site import WARM_UP, Site, running_site
from benchmarks.measuring import GB, duration, header, row

SIZES = (2_000_000, 20_000_000, 200_000_000)


def run(folder: Path, *sizes: str) -> None:
    header("Transfers", "Job", "Time", "Worker", "Job's process", "Disk", "Moved", "Stages")
    with running_site(folder, workers=2) as site:
        list(site.jobs(site.export(WARM_UP, "parquet")))
        for size in map(int, sizes or SIZES):
            for name, cost in site.jobs(site.export(size, "parquet")):
                amounts = cost.worker_bytes, cost.job_bytes, cost.disk_bytes, cost.moved_bytes
                stages = (f"{stage} {seconds:.1f}" for stage, seconds in cost.stages.items())
                shown = (f"{amount / GB:.2f} GB" for amount in amounts)
                row(f"{size:,}", name, f"{cost.seconds:.1f} s", *shown, ", ".join(stages))
                if name == "Upload":
                    print(f"{cost.resource['nodes']:,} accounts, {cost.resource['edges']:,} pairs")
            row(f"{size:,}", "First reasons", *first_reasons(site, cost.resource["id"]))


def first_reasons(site: Site, scoring_id: str) -> tuple[str, str, str]:
    """Of the top transfer, from a server that has yet to load the graph. And then the next ones."""
    path, server = f"/v1/scorings/{scoring_id}/transfers", psutil.Process(site.server.process.pid)

    def explain(place: int) -> float:
        started = time.perf_counter()
        [transfer] = site.server.get(path, offset=place, limit=1)["transfers"]
        assert site.server.get(f"{path}/{transfer['id']}")["reasons"]
        return time.perf_counter() - started

    most = 0
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(explain, 0)
        while wait([first], timeout=0.2).not_done:
            most = max(most, (usage := server.memory_info()).rss - usage.shared)
    return duration(first.result()), f"server {most / GB:.2f} GB", f"next {duration(explain(1))}"
