"""Scales and their ticks."""

from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddnodes.core.types import Floats
from oddnodes.reports.wording import short

_MOST_STEPS = 6
_LARGEST_POWER = 300


class Axis(NamedTuple):
    label: str
    start: float
    stop: float
    ticks: dict[float, str]
    log: bool = False

    def shares(self, values: ArrayLike) -> Floats:
        """0 at the start of the axis and 1 at its end. None gives NaN."""
        points = np.append([self.start, self.stop], np.array(values, float))
        with np.errstate(all="ignore"):
            points = np.log10(points) if self.log else points
            return (points[2:] - points[0]) / (points[1] - points[0])

    def reversed(self) -> "Axis":
        return self._replace(start=self.stop, stop=self.start)


def linear(
    label: str, stop: float, *, whole: bool = False, text: Callable[[float], str] = short
) -> Axis:
    """From 0. With `whole`, no tick falls between two whole numbers."""
    stop = max(stop, 1 if whole else 10.0**-_LARGEST_POWER)
    power = 10.0 ** floor(log10(stop / _MOST_STEPS))
    step = next(power * size for size in (1, 2, 5, 10, 20) if stop / (power * size) < _MOST_STEPS)
    step = max(step, 1) if whole else step
    ticks = [step * count for count in range(floor(stop / step + 1e-9) + 1)]
    return Axis(label, 0, stop, {tick: text(tick) for tick in ticks})


def share(label: str) -> Axis:
    return linear(label, 1, text=lambda tick: f"{tick:.0%}")


def logarithmic(label: str, values: Sequence[float]) -> Axis:
    """Whole powers of ten around some positive values."""
    low, high = np.clip([log10(min(values)), log10(max(values))], -_LARGEST_POWER, _LARGEST_POWER)
    first = floor(low)
    last = max(ceil(high), first + 1)
    powers = range(first, last + 1, ceil((last - first) / _MOST_STEPS))
    ticks = {10.0**power: short(10.0**power) for power in powers}
    return Axis(f"{label} (log scale)", 10.0**first, 10.0**last, ticks, log=True)


def ranks(label: str, nodes: int) -> Axis:
    later = linear(label, nodes, whole=True).ticks
    ticks = {1.0: "1"} | {tick: text for tick, text in later.items() if tick > 1}
    return Axis(label, 0.5, nodes + 0.5, ticks)


def categories(label: str, names: Sequence[str], most_ticks: int = 10) -> Axis:
    """The first name stands at 0, the second at 1."""
    places = range(0, len(names), ceil(len(names) / most_ticks))
    return Axis(label, -0.5, len(names) - 0.5, {place: names[place] for place in places})
