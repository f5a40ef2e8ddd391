"""Jobs on Dask. One part alone: `python -m benchmarks.cluster PART [TRANSFERS ...]`."""

from importlib import import_module
from pathlib import Path

PARTS = ("speed_up", "growth")


def run(folder: Path) -> None:
    for part in PARTS:
        import_module(f"benchmarks.cluster.{part}").run(folder / part)
