"""The command line of a suite whose parts can be run alone."""

import argparse
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory


def run_part(suite: str) -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {suite}")
    parser.add_argument("part", choices=import_module(suite).PARTS)
    parser.add_argument("arguments", nargs="*", help="see the part's docstring")
    asked = parser.parse_args()
    with TemporaryDirectory(prefix="oddnodes-benchmark-") as folder:
        import_module(f"{suite}.{asked.part}").run(Path(folder), *asked.arguments)
