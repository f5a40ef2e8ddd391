"""Single features beside their fastest peers."""

import io
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.classic_loops import as_networkx, classic_scores
from benchmarks.measuring import duration, header, measured, row, seconds_of, warm_median
from benchmarks.peer import run_peer
from benchmarks.public import ENRON, LABELLED, fresh, graphspot, read
from benchmarks.transfers import DAY, account_sizes, draw_pairs, write_transfers
from oddnodes.core.algorithms.egonets import egonet_edges
from oddnodes.core.change.centralities import Centralities
from oddnodes.core.change.options import MEASURES
from oddnodes.core.change.snapshots import snapshot_of
from oddnodes.core.detectors.contract import Known, all_nodes
from oddnodes.core.detectors.fusion.detector import Fusion
from oddnodes.core.detectors.fusion.options import FusionOptions
from oddnodes.core.graph.adjacency import neighbours
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.fitting import fit_model
from oddnodes.core.model.live import LiveScoring
from oddnodes.core.model.recipe import parse_recipe
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.types import no_progress
from tests.graphs import row_ends
from tests.servers import Server

TRANSFERS = 10_000_000
SNAP_ML_SLICE = 200_000


def run(folder: Path) -> None:
    header("Work", "oddnodes", "Peer", "Times faster")
    enron = read(edges=ENRON)
    egonets(folder, "Enron", enron)
    egonets(folder, "10 million edges", heavy_tailed(1_000_000, 10_000_000))
    centralities(folder, heavy_tailed(6000, 80_000))
    edge_in_clique(547)
    files = write_transfers(folder, TRANSFERS)
    fusion_features(folder, read(**files))
    with Server(folder / "server") as server:
        density_law(server, enron)
        upload(server, files["edges"])
        elliptic_step(server)
    with Server(folder / "fresh") as server:
        wide_features(server)


def versus(work: str, ours: float, peer: str, theirs: float) -> None:
    row(work, duration(ours), f"{peer} {duration(theirs)}", f"{theirs / ours:.1f}")


def heavy_tailed(nodes: int, edges: int) -> Graph:
    rng = np.random.default_rng(11)
    source, target = draw_pairs(rng, account_sizes(rng, nodes), 2 * edges)
    distinct = np.unique((source * nodes + target)[source != target])
    source, target = np.divmod(rng.choice(distinct, edges, replace=False), nodes)
    ids = NodeIds.from_sorted(f"{node:07}" for node in range(nodes))
    return build_graph(ids, source, target, rng.lognormal(6, 1.5, edges))


def egonets(folder: Path, name: str, graph: Graph) -> None:
    """Our time includes making the undirected graph, which the peers are handed."""
    start, other, _ = neighbours(graph)
    centre = np.repeat(all_nodes(graph), np.diff(start))
    np.save(folder / "edges.npy", [centre[centre < other], other[centre < other]])
    peers = run_peer("egonets", folder / "edges.npy")
    assert peers["totals"] == [egonet_edges(graph).sum()]
    fastest = min(peers["seconds"].items(), key=lambda timed: timed[1])
    versus(f"Egonet edge counts, {name}", warm_median(lambda: egonet_edges(fresh(graph))), *fastest)


def centralities(folder: Path, graph: Graph) -> None:
    np.savez(folder / "edges.npz", source=graph.source, target=graph.target, weight=graph.weight)
    theirs = sum(run_peer("centralities", folder / "edges.npz").values())
    ours = warm_median(lambda: Centralities(snapshot_of(graph, False), list(MEASURES), None))
    versus("Twelve centralities, exact, 6,000 nodes", ours, "igraph or NetworKit", theirs)


def density_law(server: Server, enron: Graph) -> None:
    body = {"detector": "oddball", "options": {"law": "density"}}
    theirs = median(graphspot(server.folder, enron, enron.labels, *["OddBall"] * 3)[1]["OddBall"])
    ours = warm_median(lambda: fit_model(fresh(enron), parse_recipe(body)))
    versus("OddBall's density law, Enron", ours, "graphspot", theirs)
    uploaded = server.upload(ENRON)
    stored = warm_median(lambda: server.fit(uploaded, **body))
    versus("The same as a job over HTTP, stored", stored, "graphspot", theirs)


def edge_in_clique(size: int) -> None:
    source, target = np.triu_indices(size, 1)
    ids = NodeIds.from_sorted(f"{node:04}" for node in range(size))
    graph = build_graph(ids, source, target, np.random.default_rng(0).lognormal(5, 1, len(source)))
    fitted = fit_model(graph, parse_recipe({"detector": "oddball"}))
    scoring = LiveScoring(fitted.model, graph, fitted.scores, fitted.tables)
    took = warm_median(lambda: scoring.score([ids[0]], Overlay([NewEdge(ids[0], ids[1], 5.0)])))
    row(f"OddBall, one live edge in a clique of {size}", duration(took), "", "")


def fusion_features(folder: Path, graph: Graph) -> None:
    """Snap ML gets the earliest transfers only, where its windows are still filling."""

    def every_column() -> None:
        _, features = Fusion.fit(fresh(graph), FusionOptions(), True, 0, no_progress)
        known = Known(graph.labels, -1)
        for nodes in np.array_split(all_nodes(graph), 16):
            features.rows(nodes, known)

    first = np.argsort(graph.time)[:SNAP_ML_SLICE]
    columns = (*row_ends(graph), graph.time - graph.time.min(), graph.amount)
    np.save(folder / "rows.npy", np.column_stack([range(len(first)), *(c[first] for c in columns)]))
    theirs = run_peer("snapml_features", folder / "rows.npy", 2 * DAY) / SNAP_ML_SLICE
    ours = warm_median(every_column, runs=1) / TRANSFERS
    versus("Fusion's features, per million transfers", ours * 1e6, "Snap ML", theirs * 1e6)


class _TimedFile(io.FileIO):
    def read(self, size: int = -1) -> bytes:
        self.last_read = time.perf_counter()
        return super().read(size)


def upload(server: Server, edges: Path) -> None:
    sending, reading = [], []
    for _ in range(4):
        with _TimedFile(edges) as file:
            started = time.perf_counter()
            server.upload(file)
            sending.append(file.last_read - started)
            reading.append(time.perf_counter() - file.last_read)
    work = (
        f"10 million transfers, last byte to ready (after {duration(median(sending))} of transfer)"
    )
    for peer, theirs in run_peer("tables", edges).items():
        versus(work, median(reading[1:]), peer, theirs)


def elliptic_step(server: Server) -> None:
    def whole_way() -> None:
        graph = server.upload(**LABELLED["elliptic_step30"])
        server.scores(server.fit(graph, detector="hybrid", preset="classic"), 100)

    row(
        "Elliptic step 30: upload, `classic` Hybrid, top 100",
        duration(warm_median(whole_way)),
        "",
        "",
    )


def wide_features(server: Server) -> None:
    ids = read(**LABELLED["elliptic"]).ids.tolist()
    rng = np.random.default_rng(0)
    values = rng.normal(size=(len(ids), 166)) * np.arange(1, 167) ** -0.6
    parts = LABELLED["elliptic"] | {"features": server.folder / "features.csv"}
    table = pl.DataFrame(values).insert_column(0, pl.Series("id", ids))
    table.write_csv(parts["features"], include_header=False)
    with measured(server.process.pid) as cost:
        uploaded = server.upload(**parts)
    size = parts["features"].stat().st_size / 1e6
    row(f"Elliptic with 166 generated features ({size:.0f} MB): upload", cost, "", "")
    ours = warm_median(lambda: server.fit(uploaded, detector="hybrid", preset="classic"))
    graph = read(**parts)
    plain = as_networkx(graph)
    theirs = seconds_of(
        lambda: classic_scores(plain, graph.features, graph.labels, graph.labels >= 0)
    )
    versus("The same: `classic` Hybrid", ours, "NetworkX loops", theirs)
