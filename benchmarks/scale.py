"""Every feature end to end, on 50 thousand, 1 million and 10 million transfers."""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import Cost, header, measured, row
from benchmarks.transfers import write_transfers
from oddnodes.core.detectors.registry import DETECTORS
from tests.servers import COMMAND, Server, environment

SIZES = (50_000, 1_000_000, 10_000_000)


def run(folder: Path) -> None:
    with Server(folder / "compiling") as server:  # so that no figure includes a compilation
        for _, work in steps(server, write_transfers(folder, SIZES[0])):
            work()
    costs = [dict(costs_at(folder, size)) for size in SIZES]
    header("Work", *(f"{size:,} transfers" for size in SIZES), "Time", "Memory")
    for name, large in costs[-1].items():
        medium = costs[-2][name]
        growth = (large.seconds / medium.seconds, large.peak_bytes / medium.peak_bytes)
        row(name, *(each[name] for each in costs), *(f"x{ratio:.1f}" for ratio in growth))


def costs_at(folder: Path, size: int) -> Iterator[tuple[str, Cost]]:
    files = write_transfers(folder, size)
    # The cache is small so that one step's memory does not count towards the next one's.
    with Server(folder / str(size), cache_bytes=1) as server:
        server.fit(server.upload("a,b\nb,c\n"), detector="oddball")
        for name, work in steps(server, files):
            with measured(server.process.pid) as cost:
                work()
            yield name, cost
    command = [COMMAND, "score", files["edges"], "--labels", files["labels"], "--out", "scores.csv"]
    process = subprocess.Popen(
        command, cwd=folder, env=environment(folder), stdout=subprocess.DEVNULL
    )
    with measured(process.pid) as cost:
        assert process.wait() == 0
    yield "`oddnodes score`", cost


def steps(server: Server, files: dict[str, Path]) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each step is to be run before the next is asked for."""
    made = {}

    def create(collection: str, **body: object) -> Callable[[], None]:
        return lambda: made.update({collection: server.create(collection, **body)["id"]})

    def fetch(collection: str, tail: str) -> Callable[[], object]:
        return lambda: server.http.get(
            f"/v1/{collection}/{made[collection]}/{tail}"
        ).raise_for_status()

    yield "Upload", lambda: made.update(graphs=server.upload(**files)["id"])
    on_graph = {"graph_id": made["graphs"]}
    yield "Graph report", fetch("graphs", "report")
    yield "Edges as CSV", fetch("graphs", "edges")
    unlabelled = {"detector": "hybrid", "options": {"classifier": "none"}}
    yield "`hybrid` without labels", create("models", **unlabelled, **on_graph)
    for detector in reversed(DETECTORS):
        yield f"`{detector}`", create("models", detector=detector, **on_graph)
    yield "Model report", fetch("models", "report")
    yield "Scores as CSV", fetch("models", "scores?format=csv")
    yield "Scoring with Fusion", create("scorings", model_id=made["models"], **on_graph)
    yield "Monthly comparison", create("comparisons", period="month", **on_graph)
    yield "Comparison report", fetch("comparisons", "report")
    yield "One trial", create("experiments", scenario="typologies", trials=1, **on_graph)
    yield "Experiment report", fetch("experiments", "report")
