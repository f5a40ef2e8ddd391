"""Compiled loops, and threads to run them on."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk.

    Kernels release the GIL instead of using numba's own thread pool, which compiles slowly and is
    unsafe in a server that calls it from several threads.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def in_chunks(
    work: Callable[[int, int], Result], size: int, smallest: int = 2048, per_thread: int = 8
) -> list[Result]:
    """Call `work(first, stop)` over `range(size)` on all cores; small sizes stay on this thread."""
    chunks = min(THREADS * per_thread, size // smallest)
    if chunks <= 1:
        return [work(0, size)]
    bounds = [size * chunk // chunks for chunk in range(chunks + 1)]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda span: work(*span), pairwise(bounds)))
