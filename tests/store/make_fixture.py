"""Make a data folder in today's format, and record its answers: `make_fixture FOLDER`."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.graph.tables import transfer_table
from tests.servers import Server, run_command

DETECTORS = {
    "fusion": {"trees": 10},
    "oddball": {},
    "hybrid": {},
    "cna": {},
    "timeline": {"trees": 10},
}


def bank_files():
    """Three runs of transfers, and the features and dated labels that go with the first."""
    graph = simulate_bank(people=80, days=40, seed=1).labelled("flags")
    transfers = transfer_table(graph, graph.transfers.time_order())
    transfers = transfers.with_columns(transfer_id=pl.format("t{}", pl.int_range(pl.len())))
    history, day, feed = transfers[:-60], transfers[-60:-30], transfers[-30:]
    nodes = range(graph.node_count)
    features = pl.DataFrame(
        {
            "account": graph.ids.tolist(),
            "owner": [graph.customer[node] for node in nodes],
            "kind": [graph.segment[node] for node in nodes],
            "age": np.arange(graph.node_count) % 70,
        }
    )
    labels = pl.DataFrame({"account": graph.ids.tolist(), "label": graph.labels})
    labels = labels.filter(pl.col("label") == 1).head(3).with_columns(filed=history["time"][-100])
    return history, day, feed, features[:-3], labels


def fill(server):
    """Create one of everything. Returns the calls whose answers are to stay."""
    history, day, feed, features, labels = bank_files()
    first = server.upload(
        history.write_csv(),
        features=features.write_csv(),
        labels=labels.write_csv(),
        edge_label="flag",
        label_delay=2,
        customer="owner",
        segment="kind",
        external="unlisted",
    )
    second = server.upload(day.write_csv(), base=first["id"])
    since, until = (history["time"][row].isoformat() for row in (50, -50))
    span = server.upload(base=second["id"], since=since, until=until)
    paths = [
        f"/v1/graphs/{graph['id']}{tail}"
        for graph in (first, second, span)
        for tail in ("", "/transfers?limit=3", f"/transfers?node={features['account'][0]}&limit=3")
    ]
    scored = []
    for detector, options in DETECTORS.items():
        scored.append(server.fit(first, name=detector, detector=detector, options=options))
    for model in ("fusion", "timeline"):
        scored.append(server.create("scorings", model_id=model, graph_id=second["id"]))
    comparison = server.create("comparisons", graph_id=second["id"], period="week")
    generator = {"kind": "erdos_renyi", "nodes": 30, "edges": 90}
    experiment = server.create("experiments", scenario="links", generator=generator, trials=1)
    paths += [f"/v1/{each['kind']}/{each['id']}" for each in (*scored, comparison, experiment)]
    paths += [f"/v1/{each['kind']}/{each['id']}/scores?limit=3" for each in (*scored, comparison)]
    paths += [f"/v1/scorings/{scored[-1]['id']}/transfers?limit=3"]

    monitor = server.create("monitors", model_id="timeline", cases_per_day=5)
    for rows in (day, feed):
        server.http.post(
            f"/v1/monitors/{monitor['id']}/transfers",
            params={"wait": 600},
            files={"edges": ("day.csv", rows.write_csv())},
        ).raise_for_status()
    paths += [f"/v1/monitors/{monitor['id']}/cases"]

    calls = [{"method": "GET", "path": path, "body": None} for path in paths]
    for each in scored:
        node = server.scores(each, limit=1)[0]["node"]
        edge = {
            "source": node,
            "target": "new",
            "weight": 9500,
            "time": feed["time"][-1].isoformat(),
        }
        body = {"nodes": [node, "new"], "explain": True, "edges": [edge]}
        calls += [
            {"method": "POST", "path": f"/v1/{each['kind']}/{each['id']}/score", "body": body}
        ]
    return calls


def make(target):
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder) as server:
            calls = fill(server)
            for call in calls:
                answer = server.http.request(call["method"], call["path"], json=call["body"])
                call["answer"] = answer.raise_for_status().json()
        run_command(folder, "keys", "add", "reader", "--role", "analyst").check_returncode()
        (target / "data").mkdir(parents=True)
        with closing(sqlite3.connect(folder / "data/oddnodes.db")) as database:
            database.execute("VACUUM INTO ?", (str(target / "data/oddnodes.db"),))
        for path in server.stored_files():
            copy = target / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    (target / "calls.jsonl").write_text("".join(json.dumps(call) + "\n" for call in calls))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
