"""Kills, overload, outages and limits. `python -m benchmarks.faults NAME` runs some alone."""

from collections.abc import Collection
from pathlib import Path

from benchmarks.faults import crashes, limits, outages, overload
from benchmarks.faults.probes import COLUMNS
from benchmarks.measuring import header

# Those in one group share a server, and a table.
GROUPS = (
    (COLUMNS, overload.serving, overload.SCENARIOS),
    (COLUMNS, outages.serving, outages.SCENARIOS),
    (("Past a limit", "Answer"), limits.serving, limits.SCENARIOS),
    (("Fault", "Outcome"), crashes.serving, crashes.SCENARIOS),
)
NAMES = [scenario.__name__ for *_, scenarios in GROUPS for scenario in scenarios]


def run(folder: Path, names: Collection[str] = NAMES) -> None:
    for number, (columns, serving, scenarios) in enumerate(GROUPS):
        if chosen := [scenario for scenario in scenarios if scenario.__name__ in names]:
            header(*columns)
            (folder / str(number)).mkdir()
            with serving(folder / str(number)) as setting:
                for scenario in chosen:
                    scenario(setting)
