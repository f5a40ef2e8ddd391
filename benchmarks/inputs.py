"""Reading files: a preview of 5 GB, and ISO 20022's rate and memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.measuring import GB, duration, header, measured, row, warm_median
from benchmarks.transfers import write_transfers
from tests.ingest.messages import camt, detail, entry, xml
from tests.servers import run_command

PREVIEW_BYTES = 5 * GB
ENTRIES = (50_000, 500_000)
ACCOUNTS = 5000

# In a process of its own, so that the peak is that of reading alone.
_READ_BLOCKS = """
import sys, time
from pathlib import Path
from oddnodes.ingest.formats.opening import open_upload
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Upload
from oddnodes.settings import Limits

path, started = Path(sys.argv[1]), time.perf_counter()
table = open_upload("edges", {"edges": Upload(path.name, path)}, Mapping(), Limits(), path.parent)
rows = sum(map(len, table.blocks()))
print(rows, time.perf_counter() - started)
"""


def run(folder: Path) -> None:
    header("Work", "Time", "Rate", "Peak memory")
    preview(folder)
    for entries in ENTRIES:
        statement(folder, entries)


def preview(folder: Path) -> None:
    path = write_transfers(folder, 200_000)["edges"]
    rows = path.read_bytes().partition(b"\n")[2]
    with path.open("ab") as file:
        while file.tell() < PREVIEW_BYTES:
            file.write(rows)

    def inspect() -> None:
        run_command(folder, "inspect", path).check_returncode()

    work = f"`oddnodes inspect`, {path.stat().st_size / GB:.1f} GB of CSV"
    row(work, duration(warm_median(inspect)), "", "")
    path.unlink()


def statement(folder: Path, entries: int) -> None:
    rng, path = np.random.default_rng(0), folder / "statement.xml"
    start, _, end = camt({"DE00": ["@"]}, version=8).partition("@")
    with path.open("w") as file:
        file.write(start)
        for number in range(entries):
            other, amount = f"FR{rng.integers(ACCOUNTS):020}", round(rng.lognormal(6, 1.5), 2)
            references = xml("Refs", xml("EndToEndId", f"e{number}"), xml("TxId", f"t{number}"))
            name, note = xml("Dbtr/Pty/Nm", "A payer's name"), xml("RmtInf/Ustrd", "An invoice")
            details = detail(other, "DE00", references, note, parties=name)
            file.write(entry(amount, "CRDT", details, version=8))
        file.write(end)
    command = [sys.executable, "-c", _READ_BLOCKS, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader, measured(reader.pid) as cost:
        rows, seconds = map(float, reader.stdout.readline().split())
    assert rows == entries
    megabytes = path.stat().st_size / 1e6
    row(
        f"camt.053, {entries:,} entries ({megabytes:.0f} MB) to rows",
        duration(seconds),
        f"{entries / seconds:,.0f} entries, {megabytes / seconds:.0f} MB a second",
        f"{cost.peak_bytes / GB:.2f} GB",
    )
