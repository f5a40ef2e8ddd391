"""Every detector and the peer on the same splits, through HTTP, with test labels never uploaded."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import get_args

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.measuring import duration, header, row, seconds_of, warm_median
from benchmarks.public import LABELLED, graphspot, read, scores_of, shown_labels, upload_with
from oddnodes.core.detectors.fusion.options import FeatureGroup
from oddnodes.core.detectors.registry import SNAPSHOT_DETECTORS
from oddnodes.core.graph.index import UNLABELLED, Graph
from tests.graphs import PUBLIC_DATA
from tests.servers import Server

PEERS = ("XGBGraph", "RFGraph")
SEEDS = {"elliptic_step30": 4, "ethereum": 4}
WITHOUT_LABEL_FEATURES = {"feature_groups": [g for g in get_args(FeatureGroup) if g != "labels"]}
QUICK = {
    "evaluation": {"kind": "none"},
    "options": {"trees": 40, "feature_groups": ["flow", "neighbourhood"]},
}


def run(folder: Path) -> None:
    with Server(folder) as server:
        for table in (quick_fusion, hidden_labels, no_labels, later_periods, wrong_labels):
            table(server)


def on_hidden(graph: Graph, shown: np.ndarray, scores: np.ndarray) -> float:
    hidden = (graph.labels != UNLABELLED) & (shown == UNLABELLED)
    return float(average_precision_score(graph.labels[hidden], scores[hidden]))


def peer_scores(server: Server, graph: Graph, shown: np.ndarray) -> dict[str, np.ndarray]:
    """Each peer with the edges' direction or without, whichever hindsight shows to be better."""
    forms = [replace(graph, directed=directed) for directed in {graph.directed, False}]
    runs = [graphspot(server.folder, form, shown, *PEERS)[0] for form in forms]
    judge = partial(on_hidden, graph, shown)
    return {peer: max((scores[peer] for scores in runs), key=judge) for peer in PEERS}


def hidden_labels(server: Server) -> None:
    header("Data", "Base rate", *PEERS, *SNAPSHOT_DETECTORS)
    for name, parts in LABELLED.items():
        graph, figures = read(**parts), []
        for seed in range(SEEDS.get(name, 2)):
            shown = shown_labels(graph, seed)
            uploaded = upload_with(server, parts, graph, shown)
            scores = peer_scores(server, graph, shown)
            for detector in SNAPSHOT_DETECTORS:
                scores[detector] = scores_of(server, server.fit(uploaded, detector=detector), graph)
            figures.append([on_hidden(graph, shown, each) for each in scores.values()])
        base_rate = graph.labels[graph.labels != UNLABELLED].mean()
        row(f"`{name}`", base_rate, *np.mean(figures, axis=0))


def no_labels(server: Server) -> None:
    header("Data, no labels", "graphspot's OddBall", *SNAPSHOT_DETECTORS)
    for name, parts in LABELLED.items():
        graph = read(**parts)
        nothing = np.full_like(graph.labels, UNLABELLED)
        uploaded = upload_with(server, parts, graph, nothing)
        scores = [graphspot(server.folder, graph, nothing, "OddBall")[0]["OddBall"]]
        scores += [
            scores_of(server, server.fit(uploaded, detector=d), graph) for d in SNAPSHOT_DETECTORS
        ]
        row(f"`{name}`", *(on_hidden(graph, nothing, each) for each in scores))


def later_periods(server: Server) -> None:
    steps = {"features": PUBLIC_DATA / "elliptic" / "time_steps.csv.gz", "node_time": "time_step"}
    parts = LABELLED["elliptic"] | steps
    graph = read(**parts)
    shown = np.where(graph.node_time <= 34, graph.labels, UNLABELLED).astype(np.int8)
    uploaded = upload_with(server, parts, graph, shown)
    scores = [*peer_scores(server, graph, shown).values()]
    for options in ({}, WITHOUT_LABEL_FEATURES):
        scores.append(scores_of(server, server.fit(uploaded, options=options), graph))
    header("Data", *PEERS, "fusion", "fusion without label features")
    row("`elliptic`, steps 35 to 49", *(on_hidden(graph, shown, each) for each in scores))


def wrong_labels(server: Server) -> None:
    parts, rng = LABELLED["amlsim"], np.random.default_rng(0)
    graph = read(**parts)
    header("`amlsim`", "Base rate", "Average precision")
    metrics = server.fit(upload_with(server, parts, graph, rng.permutation(graph.labels)))[
        "metrics"
    ]
    row("Shuffled labels, as reported", metrics["base_rate"], metrics["average_precision"])
    illicit, figures = np.flatnonzero(graph.labels == 1), []
    for _ in range(3):
        known = graph.labels.copy()
        known[rng.choice(illicit, len(illicit) // 5, replace=False)] = 0
        scores = scores_of(server, server.fit(upload_with(server, parts, graph, known)), graph)
        truth = graph.labels[known == 0]
        figures.append([truth.mean(), average_precision_score(truth, scores[known == 0])])
    row("Uncaught launderers among those labelled licit", *np.mean(figures, axis=0))


def quick_fusion(server: Server) -> None:
    header("Data", "XGBGraph", "Quick Fusion", "Default Fusion")
    for name in ("amlsim", "tolokers"):
        _quick_fusion_on(server, name)


def _quick_fusion_on(server: Server, name: str) -> None:
    graph = read(**LABELLED[name])
    shown = shown_labels(graph, 0)
    uploaded = upload_with(server, LABELLED[name], graph, shown)
    scores, seconds = graphspot(server.folder, graph, shown, *["XGBGraph"] * 4)
    results = [(scores["XGBGraph"], median(seconds["XGBGraph"][1:]))]
    models = []
    quick = warm_median(lambda: models.append(server.fit(uploaded, **QUICK)))
    results.append((scores_of(server, models[-1], graph), quick))
    default = seconds_of(lambda: models.append(server.fit(uploaded)))
    results.append((scores_of(server, models[-1], graph), default))
    cells = (f"{on_hidden(graph, shown, each):.3f} in {duration(took)}" for each, took in results)
    row(f"`{name}`", *cells)
