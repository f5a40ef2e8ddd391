"""Live calls on `amlsim`: how near they come to a whole scoring, and what their reasons name."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.measuring import header, row
from benchmarks.public import LABELLED
from oddnodes.core.detectors.registry import SNAPSHOT_DETECTORS
from tests.servers import Server

NEW_NODES, PLANTED = 500, 30
COLUMNS = ["source", "target", "weight", "time"]


def run(folder: Path) -> None:
    edges = pl.read_csv(LABELLED["amlsim"]["edges"], new_columns=COLUMNS)
    edges = edges.with_columns(pl.col("source", "target").cast(pl.String))
    nodes = pl.read_csv(LABELLED["amlsim"]["labels"], schema_overrides={"nodeid": pl.String})
    with Server(folder) as server:
        header("Detector", "Feature file", "Largest gap", "Spearman")
        for with_features in (False, True):
            against_whole_scoring(server, edges, nodes, with_features)
        planted(server, edges, nodes)


def against_whole_scoring(
    server: Server, edges: pl.DataFrame, nodes: pl.DataFrame, with_features: bool
) -> None:
    """Some accounts are left out of the fit, and then sent in with all their transfers."""
    new = edges["target"].unique().sort().sample(NEW_NODES, seed=0).to_list()
    is_new = pl.col("source").is_in(new) | pl.col("target").is_in(new)
    old_edges, new_edges = edges.filter(~is_new), edges.filter(is_new)
    old_nodes, new_nodes = (nodes.filter(pl.col("nodeid").is_in(new) == b) for b in (False, True))
    files = {"labels": old_nodes.select("nodeid", "isFraud").write_csv()}
    call, added = {"edges": new_edges.to_dicts()}, {}
    if with_features:
        files["features"], added["features"] = (
            part.select("nodeid", "init_balance").write_csv() for part in (old_nodes, new_nodes)
        )
        call["features"] = {node[0]: [node[2]] for node in new_nodes.iter_rows()}
    graph = server.upload(old_edges.write_csv(), **files)
    enlarged = server.upload(new_edges.write_csv(), base=graph["id"], **added)
    for detector in SNAPSHOT_DETECTORS:
        model = server.fit(graph, detector=detector)
        scoring = server.create("scorings", model_id=model["id"], graph_id=enlarged["id"])
        pages = (server.scores(scoring, offset=first) for first in range(0, len(nodes), 10_000))
        whole = {found["node"]: found["score"] for page in pages for found in page}
        live = [found["score"] for found in server.score(model["id"], new, **call)["scores"]]
        wanted = [whole[node] for node in new]
        gap, rho = np.abs(np.subtract(live, wanted)).max(), spearmanr(live, wanted).statistic
        row(f"`{detector}`", "yes" if with_features else "no", f"{gap:.0e}", f"{rho:.4f}")


def planted(server: Server, edges: pl.DataFrame, nodes: pl.DataFrame) -> None:
    """New accounts copy the simulator's schemes, with licit accounts as their counterparties."""
    model = server.fit(server.upload(**LABELLED["amlsim"]), alert_rate=0.1)
    licit = nodes.filter(isFraud=0)["nodeid"]
    ordinary = edges.filter(pl.col("source").is_in(licit.implode()))["weight"].min()
    schemes = edges.filter(pl.col("weight") < ordinary)
    payers = schemes.group_by("target").agg(payers=pl.col("source").n_unique())
    hubs = payers.filter(pl.col("payers") >= 4).sort("target")["target"].sample(PLANTED, seed=0)
    fans, cycles = [], []
    for seed, hub in enumerate(hubs):
        receipts = schemes.filter(target=hub).with_columns(target=pl.lit("new")).sort("time")
        senders = receipts["source"].unique().sort()
        others = licit.sample(len(senders), seed=seed)
        fans.append(receipts.with_columns(pl.col("source").replace(senders, others)))
        ring = ["new", *others[:3], "new"]
        cycles.append(
            receipts[:4].with_columns(source=pl.Series(ring[:4]), target=pl.Series(ring[1:]))
        )
    header("Scheme", f"Alerts of {PLANTED}", "Median percentile", "Counterparties named")
    for name, plantings in (("Fan-in", fans), ("Cycle of four", cycles)):
        alerts, percentile, named = np.array([ask(server, model, rows) for rows in plantings]).T
        row(name, int(alerts.sum()), f"{np.median(percentile):.1f}", f"{named.mean():.0%}")


def ask(server: Server, model: dict, rows: pl.DataFrame) -> tuple[bool, float, float]:
    """The new account's alert and percentile, and the share of its partners in its top reasons."""
    (found,) = server.score(model["id"], ["new"], edges=rows.to_dicts(), explain=True)["scores"]
    raising = [reason for reason in found["reasons"][:3] if reason["contribution"] > 0]
    named = {party for reason in raising for party in reason["counterparties"]}
    partners = {*rows.filter(target="new")["source"], *rows.filter(source="new")["target"]}
    return found["alert"], found["percentile"], len(named & partners) / len(partners)
