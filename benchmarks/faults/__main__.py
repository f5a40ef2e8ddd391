import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.faults import NAMES, run

parser = argparse.ArgumentParser(prog="python -m benchmarks.faults")
parser.add_argument("names", nargs="+", choices=NAMES)
with TemporaryDirectory(prefix="oddnodes-benchmark-") as folder:
    run(Path(folder), parser.parse_args().names)
