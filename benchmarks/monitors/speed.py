"""Batches, single calls and a restart. Arguments: transfers of history, and `alone` for no peer."""

import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.measuring import GB, duration, header, row, seconds_of
from benchmarks.monitors.traffic import Sender, Traffic, bodies, start_monitor
from benchmarks.peer import run_peer
from benchmarks.serving import percentiles
from benchmarks.transfers import DAY
from tests.servers import Server

_BATCH, _SINGLES = 1000, 2000
_PEER_WINDOW = DAY  # the shortest that published work uses, and so its fastest
_PEER_BATCHES = 100


def run(folder: Path, transfers: str = "10000000", peer: str = "with") -> None:
    traffic = Traffic(int(transfers))
    history = traffic.next(int(transfers))
    # Long enough for two checkpoints, and ending just before a third, so the restart replays most.
    feed = traffic.next(min(int(transfers), 730_000))
    header(f"After {len(history):,} transfers", "Measured")
    with Server(folder) as server:
        monitor = start_monitor(server, history)
        first, *batches = bodies(feed, _BATCH)
        sender, process = Sender(monitor), psutil.Process(server.process.pid)
        sender.send(first)
        used = sum(process.cpu_times()[:2])
        times = [seconds_of(lambda body=body: sender.send(body)) for body in batches]
        used, rate = sum(process.cpu_times()[:2]) - used, _BATCH * len(times) / sum(times)
        row(
            f"{len(times)} batches of {_BATCH:,}",
            f"{rate:,.0f} transfers a second; {percentiles(times)}",
        )
        row("The server's CPU time for a batch", duration(used / len(times)))

        *singles, last = bodies(traffic.next(_SINGLES + 1), 1)
        used = sum(process.cpu_times()[:2])
        row(
            "Single calls",
            percentiles([seconds_of(lambda body=body: sender.send(body)) for body in singles]),
        )
        row(
            "The server's CPU time for one",
            duration((sum(process.cpu_times()[:2]) - used) / _SINGLES),
        )
        row("The server's memory", f"{process.memory_info().rss / GB:.2f} GB")

        server.kill()
        started = time.perf_counter()
        server.start()
        Sender(monitor).send(last)
        row("From a kill to the next answer", duration(time.perf_counter() - started))
        row("CPU time for that", duration(sum(psutil.Process(server.process.pid).cpu_times()[:2])))
    if peer != "alone":
        theirs = _BATCH * _PEER_BATCHES / _peer_seconds(folder, history, feed)
        row(
            "Snap ML and XGBoost, in one process, with nothing kept",
            f"{theirs:,.0f} transfers a second",
        )
        row("Times as fast", f"{rate / theirs:.1f}")


def _peer_seconds(folder: Path, history: pl.DataFrame, feed: pl.DataFrame) -> float:
    """It needs only its window of the history, and is trained on that."""
    recent, batches = history.tail(200_000), feed.head(_BATCH * _PEER_BATCHES)
    rows = pl.concat([recent, batches]).with_row_index()
    columns = rows.select("index", "source", "target", "time", "amount").to_numpy().astype(float)
    np.savez(folder / "feed.npz", rows=columns, labels=recent["label"].to_numpy())
    return run_peer("snapml_feed", folder / "feed.npz", _PEER_WINDOW, _BATCH)
