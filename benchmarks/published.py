"""Published results, reproduced through HTTP from the public files as they are."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.classic_loops import as_networkx, classic_scores
from benchmarks.measuring import header, row
from benchmarks.public import ENRON, LABELLED, read
from oddnodes.core.change.options import MEASURES
from tests.graphs import PUBLIC_DATA
from tests.servers import Server

PUBLISHED_AREAS = {
    "gloda": 0.85,
    "dnoda": 0.84,
    "cna": 0.73,
    "hybrid mean": 0.88,
    "hybrid max": 0.73,
}


def run(folder: Path) -> None:
    with Server(folder) as server:
        for table in (enron, elliptic_step, weirdnodes):
            table(server)
        models = server.get("/v1/models", limit=1000)["items"]
        before = [server.scores(model, 1000) for model in models]
        server.stop()
        server.start()
        assert [server.scores(model, 1000) for model in models] == before
        print(f"\nAfter a restart, all {len(models)} models give the same scores.")


def enron(server: Server) -> None:
    graph = server.upload(ENRON)
    header("OddBall on Enron", "Exponent", "Coefficient", "First nodes")
    induced = {"options": {"law": "density", "line_fit": "least_squares"}}
    for name, body in (("`classic`", {"preset": "classic"}), ("Induced, least squares", induced)):
        model = server.fit(graph, detector="oddball", **body)
        law, first = model["laws"]["density"], [top["node"] for top in server.scores(model, 10)]
        row(name, f"{law['exponent']:.8f}", f"{law['coefficient']:.7f}", ", ".join(first))


def elliptic_step(server: Server) -> None:
    graph, uploaded = (
        read(**LABELLED["elliptic_step30"]),
        server.upload(**LABELLED["elliptic_step30"]),
    )
    header("Detector", "Gap to the oracle", "`classic` PR-AUC", "Published", "Default options")
    for name, published in PUBLISHED_AREAS.items():
        detector, *merge = name.split()
        body = {"detector": detector, "options": {"aggregate": merge[0]} if merge else {}}
        classic = [server.fit(uploaded, preset="classic", seed=seed, **body) for seed in range(20)]
        default = [server.fit(uploaded, seed=seed, **body) for seed in range(5)]
        rows = pl.DataFrame(server.scores(classic[0]), infer_schema_length=None).sort("node")
        train = (graph.labels >= 0) & rows["fold"].is_null().to_numpy()
        oracle = classic_scores(as_networkx(graph), graph.features, graph.labels, train)[name]
        row(
            name,
            f"{np.abs(rows['score'].to_numpy() - oracle).max():.0e}",
            np.mean([model["metrics"]["pr_auc"] for model in classic]),
            f"{published}",
            np.mean([model["metrics"]["average_precision"] for model in default]),
        )


def weirdnodes(server: Server) -> None:
    gaps, moved = dict.fromkeys(MEASURES, 0.0), dict.fromkeys(MEASURES, 0)
    for folder in sorted((PUBLIC_DATA / "weirdnodes").iterdir()):
        ids = {side: server.upload(folder / f"{side}.csv")["id"] for side in ("before", "after")}
        comparison = server.create("comparisons", self_loops=True, **ids)
        for side in ids:
            theirs = pl.read_csv(folder / f"{side}_centralities.csv").sort("node_id")
            for measure in MEASURES:
                ours = pl.DataFrame(server.scores(comparison, ranking=measure))
                ours = ours.sort(pl.col("node").cast(int))
                gap = (ours[f"value_{side}"] - theirs[measure]).abs().max() / theirs[measure].max()
                gaps[measure] = max(gaps[measure], gap)
                moved[measure] += (ours[f"rank_{side}"] != theirs[f"{measure}_rank"]).sum()
    header("Measure", "Largest gap, over the largest value", "Ranks that differ")
    for measure in MEASURES:
        row(f"`{measure}`", f"{gaps[measure]:.0e}", moved[measure])
