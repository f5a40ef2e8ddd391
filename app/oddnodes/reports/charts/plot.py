"""Marks on two axes, in pixels. The macro `plot` in charts.html draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddnodes.core.types import Floats
from oddnodes.reports.charts.axes import Axis
from oddnodes.reports.wording import cells

# The style sheet never scales a drawing so far down that its text is under 10 pixels.
WIDE_WIDTH, NARROW_WIDTH, HALF_WIDTH, THIRD_WIDTH = 760, 358, 400, 300
CELL_WIDTH = 7  # of a character of an id
COLOURS = 10  # the classes c0 to c9 of the style sheet

_NAME_SPACING = 20


class Mark(NamedTuple):
    style: str
    path: str
    title: str | None = None


class Name(NamedTuple):
    node: str
    number: int
    x: float
    y: float


def colour(number: int) -> str:
    return f"c{number % COLOURS}"


def name_room(names: Sequence[str]) -> float:
    return CELL_WIDTH * max((cells(name) for name in names), default=0)


def dots_path(across: Floats, up: Floats) -> str:
    """A line of no length with round ends is a dot, in a quarter of the bytes of a circle."""
    return "".join(f"M{x} {y}h0" for x, y in zip(across, up, strict=True) if np.isfinite(x + y))


class Plot:
    def __init__(
        self, title: str, x: Axis, y: Axis, width: int, height: int, margin: float = 0
    ) -> None:
        """`margin` keeps room on the right for the numbers of names."""
        self.title, self.x, self.y, self.width, self.height = title, x, y, width, height
        self.left, self.right = 58, round(width - 18 - margin)
        self.top, self.bottom = 10, height - 44
        self.marks: list[Mark] = []
        self.names: list[Name] = []
        self.legend: dict[str, str] = {}  # text -> style

    def across(self, values: ArrayLike) -> Floats:
        return np.round(self.left + self.x.shares(values) * (self.right - self.left), 1)

    def up(self, values: ArrayLike) -> Floats:
        return np.round(self.bottom - self.y.shares(values) * (self.bottom - self.top), 1)

    def line(self, x: ArrayLike, y: ArrayLike, style: str, legend: str | None = None) -> None:
        """Broken wherever a value is missing or off the chart."""
        path, joined = "", False
        for across, up in zip(self.across(x), self.up(y), strict=True):
            inside = self.top <= up <= self.bottom
            if inside:
                path += f"L{across} {up}" if joined else f"M{across} {up}h0"
            joined = inside
        self._add(Mark(f"line {style}", path), legend)

    def dots(
        self,
        x: ArrayLike,
        y: ArrayLike,
        style: str,
        legend: str | None = None,
        title: str | None = None,
    ) -> None:
        self._add(Mark(f"dots {style}", dots_path(self.across(x), self.up(y)), title), legend)

    def bars(self, edges: ArrayLike, heights: Sequence[int]) -> None:
        sides, tops = self.across(edges), self.up(heights)
        path = "".join(
            f"M{sides[bar]} {self.bottom}V{tops[bar]}H{sides[bar + 1]}V{self.bottom}z"
            for bar in np.flatnonzero(heights)
        )
        self._add(Mark("bars c0", path), None)

    def name(self, ids: Sequence[str], x: ArrayLike, y: ArrayLike) -> None:
        """Number the ids in the margin, one under another, each with a line to its point."""
        across, up = self.across(x), self.up(y)
        order = np.lexsort((across, up))
        spacing = _NAME_SPACING * np.arange(len(order))
        rows = np.maximum.accumulate(np.maximum(up[order], self.top + 4) - spacing)
        rows = np.minimum(rows, self.bottom - spacing[-1]) + spacing
        for point, row in zip(order, rows, strict=True):
            path = f"M{across[point]} {up[point]}L{self.right + 4} {row:.1f}h8"
            self.marks.append(Mark("leader", path))
            self.names.append(Name(ids[point], int(point) + 1, self.right + 16, round(row, 1)))

    def _add(self, mark: Mark, legend: str | None) -> None:
        self.marks.append(mark)
        if legend:
            self.legend[legend] = mark.style
