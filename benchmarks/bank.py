"""A bank's year: 80 million transfers between 5 million accounts. Needs 30 GB of disk."""

from pathlib import Path

from benchmarks.measuring import header, measured, row
from benchmarks.transfers import write_transfers
from tests.servers import Server


def run(folder: Path) -> None:
    files = write_transfers(folder, 80_000_000)
    header("Work", "Time and peak memory")
    with Server(folder / "server") as server:
        with measured(server.process.pid) as cost:
            graph = server.upload(**files)
        row("Upload ({nodes:,} accounts, {edges:,} pairs)".format(**graph), cost)
        files["edges"].unlink()
        for name, collection, body in (
            ("OddBall", "models", {"detector": "oddball"}),
            ("Fusion", "models", {}),
            ("Monthly comparison", "comparisons", {"period": "month"}),
        ):
            with measured(server.process.pid) as cost:
                server.create(collection, graph_id=graph["id"], **body)
            row(name, cost)
