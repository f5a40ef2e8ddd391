"""Money in time order: a line for each account, and an arrow for each transfer.

Like a stave of music, the drawing breaks into strips. The macro `sequence` in charts.html draws it.
"""

from collections.abc import Sequence as Many
from datetime import datetime
from enum import Enum
from math import ceil, sqrt
from typing import NamedTuple

from oddnodes.core.graph.records import TransferRecord
from oddnodes.reports.charts.plot import NARROW_WIDTH, WIDE_WIDTH, name_room
from oddnodes.reports.wording import amount, clipped, figure, short
from oddnodes.service.monitoring.cases import CitedTransfer

MOST_DRAWN = 60

_TOP, _ROW = 52, 27
_NARROWEST, _ROOMY, _WIDEST = 54, 92, 130  # columns. Six bold digits take up 48.
_THINNEST, _THICKEST, _HEAD = 1.5, 7, 9

Transfer = TransferRecord | CitedTransfer


class Blank(Enum):
    """The other end of cash and the like."""

    SOURCE = "deposits"
    TARGET = "withdrawals"


class Lane(NamedTuple):
    node: str | None
    text: str
    y: float


class Arrow(NamedTuple):
    transfer_id: str
    x: float
    start: float
    path: str
    head: str
    thickness: float
    day: str
    amount: str
    marked: bool


class Strip(NamedTuple):
    lanes: list[Lane]
    arrows: list[Arrow]
    height: float


def sequence_charts(transfers: Many[Transfer], marked: str | None = None) -> list["Sequence"]:
    """For a wide screen or paper, and for a narrow screen. `transfers` are in time order."""
    return [Sequence(transfers, marked, *size) for size in ((WIDE_WIDTH, 26), (NARROW_WIDTH, 13))]


class Sequence:
    def __init__(
        self, transfers: Many[Transfer], marked: str | None, width: int, name_cells: int
    ) -> None:
        by_size = sorted(transfers, key=lambda one: (one.id != marked, -_size(one)))
        kept = {one.id for one in by_size[:MOST_DRAWN]}
        drawn = [one for one in transfers if one.id in kept]
        self.width, self.drawn, self.left_out = width, len(drawn), len(transfers) - len(drawn)
        self._marked, self._largest = marked, max(map(_size, drawn)) or 1
        self._names = {
            end: end.value if isinstance(end, Blank) else clipped(end, name_cells)
            for end in _from_payers_to_payees(drawn)
        }
        self.left = round(name_room(list(self._names.values()))) + 10
        strip_count = ceil(len(drawn) / ((width - self.left) // _NARROWEST))
        length = ceil(len(drawn) / strip_count)
        self._column = min(_WIDEST, (width - self.left) // length)
        self.strips = [self._strip(drawn[at : at + length]) for at in range(0, len(drawn), length)]

    def _strip(self, transfers: list[Transfer]) -> Strip:
        used = {end for one in transfers for end in _ends(one)}
        level = {
            end: _TOP + _ROW * row for row, end in enumerate(filter(used.__contains__, self._names))
        }
        lanes = [
            Lane(None if isinstance(end, Blank) else end, self._names[end], y)
            for end, y in level.items()
        ]
        arrows = [
            self._arrow(one, place, *(level[end] for end in _ends(one)))
            for place, one in enumerate(transfers)
        ]
        return Strip(lanes, arrows, lanes[-1].y + 14)

    def _arrow(self, transfer: Transfer, place: int, start: float, stop: float) -> Arrow:
        x, roomy = self.left + (place + 0.5) * self._column, self._column >= _ROOMY
        thickness = _THINNEST + (_THICKEST - _THINNEST) * sqrt(_size(transfer) / self._largest)
        back, half = _HEAD if stop < start else -_HEAD, 3 + thickness / 2
        path, head = (
            f"M{x} {start}V{stop + back}",
            f"M{x} {stop}l{-half:.1f} {back}h{2 * half:.1f}z",
        )
        return Arrow(
            transfer.id,
            x,
            start,
            *((path, head) if start != stop else ("", "")),
            round(thickness, 1),
            _day(transfer.time, roomy),
            _figure(transfer.weight, 12 if roomy else 6),
            transfer.id == self._marked,
        )


def _size(transfer: Transfer) -> float:
    return abs(transfer.weight or 0)


def _ends(transfer: Transfer) -> tuple[str | Blank, str | Blank]:
    return transfer.source or Blank.SOURCE, transfer.target or Blank.TARGET


def _from_payers_to_payees(transfers: list[Transfer]) -> list[str | Blank]:
    """So that most arrows point down. Within each group, in order of appearance."""
    payers, payees = map(set, zip(*map(_ends, transfers), strict=True))
    ends = dict.fromkeys(end for one in transfers for end in _ends(one))
    return sorted(ends, key=lambda end: (end in payees) - (end in payers))


def _figure(weight: float | None, room: int) -> str:
    """As exact as there is room for, since 9,990 is not 10k to an analyst."""
    if weight is None:
        return ""
    fitting = (text for text in (amount(weight), figure(weight)) if len(text) <= room)
    return next(fitting, clipped(short(weight), room))


def _day(time: str | float | None, roomy: bool) -> str:
    if not isinstance(time, str):
        return "" if time is None else clipped(f"{time:.12g}", 12 if roomy else 6)
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%b}" + f" {moment:%H:%M}".replace(" 00:00", "") * roomy
