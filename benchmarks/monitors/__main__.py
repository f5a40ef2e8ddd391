import argparse
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.monitors import PARTS

parser = argparse.ArgumentParser(prog="python -m benchmarks.monitors")
parser.add_argument("part", choices=PARTS)
parser.add_argument("arguments", nargs="*", help="see the part's docstring")
asked = parser.parse_args()
with TemporaryDirectory(prefix="oddnodes-benchmark-") as folder:
    import_module(f"benchmarks.monitors.{asked.part}").run(Path(folder), *asked.arguments)
