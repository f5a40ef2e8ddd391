"""Thirty days of 30,000 transfers, added one by one to a graph of 10 million."""

import os
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.measuring import GB, duration, header, row, seconds_of
from benchmarks.transfers import write_transfers
from tests.servers import Server

HISTORY = int(os.environ.get("HISTORY_TRANSFERS", 10_000_000))
DAYS, PER_DAY = 30, 30_000


def run(folder: Path) -> None:
    files = write_transfers(folder, HISTORY + DAYS * PER_DAY)
    transfers = pl.read_csv(files["edges"], infer_schema=False).sort("time")
    ids = pl.format("TX{}", pl.int_range(pl.len()).shuffle(1) + 10**9)
    header(
        *("Transfer ids", "First upload", "A day, median", "Slowest day", "Median over first"),
        *("First read of day 30", "Disk, all 31 graphs", "Disk, one upload of the whole"),
    )
    for name, table in (("no", transfers), ("yes", transfers.with_columns(transfer_id=ids))):
        row(name, *measure(folder / name, table, files["labels"]))


def measure(folder: Path, transfers: pl.DataFrame, labels: Path) -> tuple[object, ...]:
    with Server(folder) as server:
        latest = {}

        def upload(rows: pl.DataFrame, **fields: object) -> float:
            rows.write_csv(path := folder / "edges.csv")
            return seconds_of(lambda: latest.update(server.upload(path, **fields)))

        def delete_all() -> None:
            for graph in server.get("/v1/graphs")["items"]:
                server.http.delete(f"/v1/graphs/{graph['id']}").raise_for_status()

        def disk() -> str:
            return f"{sum(path.stat().st_size for path in server.stored_files()) / GB:.2f} GB"

        def read_back() -> None:
            server.get(f"/v1/graphs/{latest['id']}/transfers", node=transfers["source"][0])

        upload(transfers[:1000])  # so that no figure includes a compilation
        upload(transfers[1000:2000], base=latest["id"])
        read_back()
        delete_all()

        first = upload(transfers[:HISTORY], labels=labels)
        days = [upload(day, base=latest["id"]) for day in transfers[HISTORY:].iter_slices(PER_DAY)]
        first_read, by_days, edges = seconds_of(read_back), disk(), latest["edges"]
        delete_all()
        upload(transfers, labels=labels)
        assert latest["edges"] == edges
        times = map(duration, (first, median(days), max(days)))
        return *times, median(days) / first, duration(first_read), by_days, disk()
