"""Comparisons and experiments through HTTP: what they find, and how long they take."""

from pathlib import Path

import networkx as nx
import polars as pl

from benchmarks.measuring import duration, header, row, seconds_of, warm_median
from oddnodes.core.change.options import MEASURES
from tests.graphs import PUBLIC_DATA
from tests.servers import Server

HEAVY_NOISE = {"sigma": 0.5, "churn": 0.1}
SETTINGS = {
    "`erdos_renyi`, no noise": {"noise": {"sigma": 0, "churn": 0}},
    "`erdos_renyi`, sigma 0.3, churn 5%": {},
    "`heavy_tailed`, sigma 0.5, churn 10%": {
        "generator": {"kind": "heavy_tailed"},
        "noise": HEAVY_NOISE,
    },
    "The same with 2,000 nodes and 27,000 edges": {
        "generator": {"kind": "heavy_tailed", "nodes": 2000, "edges": 27_000},
        "noise": HEAVY_NOISE,
    },
    "`heavy_tailed`, 20,000 nodes, 25,000 edges, turnover 10%": {
        "generator": {"kind": "heavy_tailed", "nodes": 20_000, "edges": 25_000},
        "noise": {"turnover": 0.1},
    },
}
SNAPSHOTS = ("before", "after")


def run(folder: Path) -> None:
    with Server(folder) as server:
        planted(server)
        trade(server)
        header("Work", "oddnodes", "NetworkX")
        hundred_trials(server)
        million_edges(server)


def planted(server: Server) -> None:
    header("Base and noise", "Base rate", "Best measure", "`rank_fusion`", "`surprise`")
    for name, setting in SETTINGS.items():
        experiment = server.create(
            "experiments", scenario="mixed", perturbation={"conserve_amount": False}, **setting
        )
        found = {by: of["average_precision"]["mean"] for by, of in experiment["results"].items()}
        best = max(found[measure] for measure in MEASURES)
        row(name, experiment["base_rate"], best, found["rank_fusion"], found["surprise"])


def trade(server: Server) -> None:
    graph = server.upload(PUBLIC_DATA / "trade" / "edges.csv.gz", weight="trade")
    comparison = server.create("comparisons", graph_id=graph["id"], period=1)
    header("Year", "First by `surprise`", "First by `outstrength`")
    for year in (period["period"] for period in comparison["periods"]):
        surprise = server.scores(comparison, 5, period=year)
        (by_rank,) = server.scores(comparison, 1, period=year, ranking="outstrength")
        named = (f"{top['node']} ({top['pattern']}, {top['score']:.0f})" for top in surprise)
        row(year, ", ".join(named), by_rank["node"])


def snapshot(server: Server, experiment: dict, trial: int, part: str) -> bytes:
    return server.http.get(f"/v1/experiments/{experiment['id']}/trials/{trial}/{part}").content


def hundred_trials(server: Server) -> None:
    done = []
    ours = warm_median(
        lambda: done.append(server.create("experiments", scenario="mixed", trials=100))
    )
    graphs = []
    for trial in range(100):
        for part in SNAPSHOTS:
            edges = pl.read_csv(snapshot(server, done[0], trial, part)).drop("count")
            graphs.append(nx.DiGraph())
            graphs[-1].add_weighted_edges_from(edges.iter_rows())
    theirs = seconds_of(lambda: [by_networkx(graph) for graph in graphs])
    row("100 default trials (NetworkX: the centralities alone)", duration(ours), duration(theirs))


def by_networkx(graph: nx.DiGraph) -> None:
    for degree in (graph.degree, graph.in_degree, graph.out_degree):
        dict(degree())
        dict(degree(weight="weight"))
    for measure in (nx.betweenness_centrality, nx.closeness_centrality, nx.eigenvector_centrality):
        measure(graph)
    nx.hits(graph)
    nx.pagerank(graph)


def million_edges(server: Server) -> None:
    generator = {"kind": "heavy_tailed", "nodes": 200_000, "edges": 1_000_000}
    experiment = server.create(
        "experiments", scenario="mixed", generator=generator, trials=1, measures=["degree"]
    )
    ids = {part: server.upload(snapshot(server, experiment, 0, part))["id"] for part in SNAPSHOTS}
    seconds = seconds_of(lambda: server.create("comparisons", **ids))
    row("Two snapshots of 1 million edges, all measures", duration(seconds), "")
