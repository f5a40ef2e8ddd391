"""Clocks, memory gauges and Markdown tables."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import median

import psutil

GB = 1e9


@dataclass
class Cost:
    seconds: float = 0.0
    peak_bytes: int = 0

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.peak_bytes / GB:.2f} GB"


def resident_bytes(pid: int) -> int:
    """Of a process and its children, mapped files included."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


@contextmanager
def measured(pid: int) -> Iterator[Cost]:
    cost, done = Cost(), threading.Event()

    def watch() -> None:
        while not done.is_set():
            cost.peak_bytes = max(cost.peak_bytes, resident_bytes(pid))
            done.wait(0.1)

    threading.Thread(target=watch).start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def warm_median(work: Callable[[], object], runs: int = 3) -> float:
    work()
    return median(seconds_of(work) for _ in range(runs))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def header(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
