"""Monitors through HTTP. One part alone: `python -m benchmarks.monitors PART [ARGUMENT ...]`."""

from importlib import import_module
from pathlib import Path

PARTS = ("cases", "kills", "speed", "memory")


def run(folder: Path) -> None:
    for part in PARTS:
        import_module(f"benchmarks.monitors.{part}").run(folder / part)
