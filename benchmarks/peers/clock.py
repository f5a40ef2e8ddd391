"""The peers' environment has none of the benchmarks' packages, so it has its own clock."""

import timeit
from collections.abc import Callable
from statistics import median


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    return median(timeit.repeat(work, number=1, repeat=runs))
