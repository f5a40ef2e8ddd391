"""Run benchmark suites and print their tables: `python -m benchmarks [SUITE ...]`."""

import argparse
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

SUITES = (
    "published",
    "accuracy",
    "labels",
    "timeline",
    "live",
    "changes",
    "speed",
    "inputs",
    "serving",
    "scale",
    "timeline_speed",
    "faults",
    "bank",
    "days",
    "monitors",
    "cluster",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    for suite in parser.parse_args().suites or SUITES:
        if suite not in SUITES:
            parser.error(f"there is no suite {suite}")
        print(f"\n## {suite}", flush=True)
        with TemporaryDirectory(prefix="oddnodes-benchmark-") as folder:
            import_module(f"benchmarks.{suite}").run(Path(folder))


main()
