"""Two workers of one thread against one, stage by stage. Arguments: the ledger's sizes."""

from pathlib import Path

from benchmarks.cluster.site import WARM_UP, JobCost, Site, running_site
from benchmarks.measuring import header, row

SIZES = (20_000_000,)
SHORTEST_SECONDS = 2  # a job's stage is looked up twice a second
TRIALS = {"scenario": "mixed", "trials": 240, "generator": {"nodes": 2000}}


def run(folder: Path, *sizes: str) -> None:
    with running_site(folder, workers=1) as site:
        uploads = {size: site.export(size, "csv") for size in map(int, sizes or SIZES)}
        one = costs(site, uploads)
        site.dask.add_workers(1)
        two = costs(site, uploads)
    header("Job", "Stage", "One worker", "Two", "Ratio")
    for job, alone in one.items():
        times = {stage: (alone.stages[stage], two[job].stages[stage]) for stage in alone.stages}
        for stage, (slow, quick) in (times | {"all": (alone.seconds, two[job].seconds)}).items():
            if min(slow, quick) >= SHORTEST_SECONDS:
                row(job, stage, f"{slow:.1f} s", f"{quick:.1f} s", f"{slow / quick:.2f}")


def costs(site: Site, uploads: dict[int, list]) -> dict[str, JobCost]:
    graph = dict(site.jobs(site.export(WARM_UP, "csv")))["Upload"].resource
    site.server.create("experiments", **TRIALS | {"trials": 4})
    site.server.create("comparisons", graph_id=graph["id"], period="quarter")
    found = {"Experiment": site.cost(site.server.post("experiments", wait=0, **TRIALS))}
    for size, upload in uploads.items():
        jobs = dict(site.jobs(upload))
        if size == min(uploads):
            asked = {"graph_id": jobs["Upload"].resource["id"], "period": "month"}
            jobs["Comparison"] = site.cost(site.server.post("comparisons", wait=0, **asked))
        found |= {f"{name}, {size:,}": cost for name, cost in jobs.items()}
    return found
