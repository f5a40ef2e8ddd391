"""Live calls on `amlsim`: how near they come to a whole scoring, and what their reasons name."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from app.core.detectors.registry import DETECTORS
from benchmarks.measuring import header, row
from benchmarks.public import LABELLED
from tests.servers import Server

NEW_NODES = 500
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
    for detector in DETECTORS:
        model = server.fit(graph, detector=detector)
        scoring = server.create("scorings", model_id=model["id"], graph_id=enlarged["id"])
        pages = (server.scores(scoring, offset=first) for first in range(0, len(nodes), 10_000))
        whole = {found["node"]: found["score"] for page in pages for found in page}
        live = [found["score"] for found in server.score(model["id"], new, **call)["scores"]]
        wanted = [whole[node] for node in new]
        gap, rho = np.abs(np.subtract(live, wanted)).max(), spearmanr(live, wanted).statistic
        row(f"`{detector}`", "yes" if with_features else "no", f"{gap:.0e}", f"{rho:.4f}")


def planted(server: Server, edges: pl.DataFrame, nodes: pl.DataFrame) -> None:
    """Each new account copies the receipts of an illicit one, from other, licit, senders."""
    model = server.fit(server.upload(**LABELLED["amlsim"]), alert_rate=0.1)
    illicit, licit = (nodes.filter(isFraud=label)["nodeid"] for label in (1, 0))
    among_illicit = edges.filter(
        pl.all_horizontal(pl.col("source", "target").is_in(illicit.implode()))
    )
    payers = among_illicit.group_by("target").agg(payers=pl.col("source").n_unique())
    hubs = payers.filter(pl.col("payers") >= 5).sort("target")["target"].sample(30, seed=0)
    header("Planted in `amlsim`, 30 times", "Alerts at 10%", "Median percentile", "Senders named")
    for name, fresh_senders in (("From licit accounts", True), ("From the same senders", False)):
        answers = []
        for seed, hub in enumerate(hubs):
            receipts = among_illicit.filter(target=hub).with_columns(target=pl.lit("new"))
            senders = receipts["source"].unique().sort()
            if fresh_senders:
                others = licit.sample(len(senders), seed=seed)
                receipts = receipts.with_columns(pl.col("source").replace(senders, others))
            call = {"edges": receipts.to_dicts(), "explain": True}
            (found,) = server.score(model["id"], ["new"], **call)["scores"]
            raising = [reason for reason in found["reasons"][:3] if reason["contribution"] > 0]
            named = {party for reason in raising for party in reason["counterparties"]}
            answers.append([found["alert"], found["percentile"], len(named) / len(senders)])
        alerts, percentile, named_share = np.array(answers).T
        row(name, int(alerts.sum()), f"{np.median(percentile):.1f}", f"{named_share.mean():.0%}")
    print("\nThe last one's reasons:", *(reason["text"] for reason in raising), sep="\n- ")
