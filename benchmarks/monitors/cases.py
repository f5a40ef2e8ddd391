"""Do the best cases hold the true rings? Arguments: data sets and kinds of labels, to run fewer.

A model is fitted on the first half of the transfers, and a monitor is fed the second. With R rings
of three or more accounts in that half, its best R cases are judged.
"""

from pathlib import Path

import polars as pl

from benchmarks.measuring import header, row
from tests.graphs import PUBLIC_DATA
from tests.monitors import Monitor, as_file, bank_table
from tests.servers import Server

SETS = ("tide", "amlsim_rings", "amlgentex", "bank")
LABELS = ("flags", "reports", "none")
CASES_PER_RING = 3  # the budget, so that there are R cases to take


def run(folder: Path, *chosen: str) -> None:
    header(
        "Data",
        "Labels",
        "R",
        "Budget",
        "Cases",
        "Hold laundering",
        "Rings touched",
        "Rings matched",
    )
    with Server(folder) as server:
        for name in [name for name in SETS if name in chosen] or SETS:
            table = _table(name)
            for labels in [labels for labels in LABELS if labels in chosen] or LABELS:
                if labels != "reports" or (PUBLIC_DATA / name / "reports.csv.gz").exists():
                    row(name, labels, *_judge(server, name, table, labels))


def _table(name: str) -> pl.DataFrame:
    if name == "bank":
        return bank_table(people=2000, days=360)
    transfers, rings = (
        pl.read_csv(PUBLIC_DATA / name / f"{file}.csv.gz", infer_schema=False)
        for file in ("transfers", "rings")
    )
    rings = rings.unique("transfer_id", keep="first")
    return transfers.join(rings, "transfer_id", "left", maintain_order="left")


def _judge(server: Server, name: str, table: pl.DataFrame, labels: str) -> list[object]:
    past, future = table.head(len(table) // 2), table.slice(len(table) // 2)
    fields = {"edge_label": "label"} if labels == "flags" else {}
    if labels == "reports":
        reports = pl.read_csv(PUBLIC_DATA / name / "reports.csv.gz", infer_schema=False)
        fields["labels"] = reports.filter(pl.col("filed") < future["time"][0][:10]).write_csv()
    graph = server.upload(as_file(past, flags=labels == "flags"), **fields)

    ring_of, rings = {}, {}
    laundering = future.drop_nulls("ring").select("transfer_id", "ring", "source", "target")
    for transfer_id, ring, *ends in laundering.iter_rows():
        ring_of[transfer_id] = ring
        rings.setdefault(ring, set()).update(filter(None, ends))
    rings = {ring: accounts for ring, accounts in rings.items() if len(accounts) >= 3}
    dates = future["time"].str.slice(0, 10).str.to_date()
    budget = CASES_PER_RING * len(rings)
    monitor = Monitor(
        server, graph_id=graph["id"], cases_per_day=budget / (dates[-1] - dates[0]).days
    )
    monitor.send_file(as_file(future))

    found = monitor.get("cases", limit=len(rings))
    held = [{ring_of.get(one) for one in case["transfers"]} - {None} for case in found["items"]]
    accounts = [{one["node"] for one in case["accounts"]} for case in found["items"]]
    matched = [
        any(2 * len(ring & one) >= len(ring | one) for one in accounts) for ring in rings.values()
    ]
    counts = sum(map(bool, held)), len(set().union(*held) & rings.keys()), sum(matched)
    return [len(rings), budget, found["total"], *(f"{count / len(rings):.0%}" for count in counts)]
