"""How fast `timeline` describes, fits and scores transfers, with and without a hub."""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.measuring import Cost, duration, header, measured, row, seconds_of, warm_median
from benchmarks.peer import run_peer
from benchmarks.transfers import DAY, TRANSFERS_PER_ACCOUNT, transfer_chunks
from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.feed import Feed
from oddnodes.core.detectors.timeline.fitting import fit
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.model import tabulate
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.scoring import score
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import UNLABELLED, Graph

SIZES = (1_000_000, 10_000_000)
HUB_SHARES = {"No hub": 0.0, "One hub in nine rows of ten": 0.9}
SNAP_ML_SLICE, SNAP_ML_WINDOW = 100_000, 2 * DAY
REPORTED_SHARE, SINGLE_STEPS = 0.05, 2000


def run(folder: Path) -> None:
    describing(folder)
    fitting()


def describing(folder: Path) -> None:
    header("Transfers described a second", "`timeline`, one core", "Snap ML, all cores", "Ratio")
    for name, hub_share in HUB_SHARES.items():
        graph = make_graph(SIZES[0], hub_share)
        feed = GraphFeed.of(graph, Encoding.of(graph, TimelineOptions())).feed
        ours = len(feed) / warm_median(lambda feed=feed: describe_all(feed))
        # Snap ML gets only the first transfers, which favours it: it slows as its graph grows.
        first = feed.transfers[:SNAP_ML_SLICE]
        columns = [range(len(first)), *first.ends, first.time - first.time[0], first.amount]
        np.save(folder / "rows.npy", np.column_stack(columns))
        theirs = len(first) / run_peer("snapml_features", folder / "rows.npy", SNAP_ML_WINDOW)
        row(name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}")


def fitting() -> None:
    header("Graph", "Transfers", "Fit, forward test and scores", "Scoring again", "One more step")
    for name, hub_share in HUB_SHARES.items():
        for size in SIZES:
            # A process for each, so that memory is its own.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                row(name, f"{size:,}", *pool.submit(costs, size, hub_share).result())


def costs(size: int, hub_share: float) -> tuple[Cost, Cost, str]:
    """Memory includes the graph."""
    fit(make_graph(5000, hub_share), TimelineOptions(trees=10))  # loads the kernels
    graph = make_graph(size, hub_share)
    with measured(os.getpid()) as fitted:
        model = fit(graph, TimelineOptions()).model
    with measured(os.getpid()) as scored:
        state = score(model, graph).state
    last = GraphFeed.of(graph, model.encoding).feed.transfers[-SINGLE_STEPS:]
    steps = seconds_of(lambda: [model.step(state, last[at : at + 1]) for at in range(len(last))])
    return fitted, scored, duration(steps / len(last))


def describe_all(feed: Feed) -> None:
    state = feed.new_state()
    for _, batch in feed.batches(state):
        tabulate(feed.encoding, state, batch)


def make_graph(transfers: int, hub_share: float) -> Graph:
    """With reports on a few illicit accounts, the slowest supervision to fit."""
    rng = np.random.default_rng(7)
    illicit = np.zeros(transfers // TRANSFERS_PER_ACCOUNT, np.int8)
    chunks = transfer_chunks(rng, transfers, illicit)
    source, target, amount, time = map(np.concatenate, zip(*chunks, strict=True))
    draw = rng.random(transfers)
    source[draw < hub_share / 2] = target[draw > 1 - hub_share / 2] = 0
    ids = NodeIds.from_sorted(f"{number:09}" for number in range(len(illicit)))
    graph = build_graph(ids, source, target, amount, time, time_unit="seconds")
    reported = (illicit == 1) & (rng.random(len(illicit)) < REPORTED_SHARE)
    return replace(graph, labels=np.where(reported, 1, UNLABELLED).astype(np.int8))
