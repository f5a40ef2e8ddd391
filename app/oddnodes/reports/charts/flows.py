"""An account between its payers and its payees. The macro `flows` in charts.html draws it."""

from math import ceil, sqrt
from typing import NamedTuple

from oddnodes.reports.charts.plot import NARROW_WIDTH, WIDE_WIDTH, name_room
from oddnodes.reports.wording import clipped
from oddnodes.service.neighbourhoods import Flow, Neighbourhood, Side

_TOP, _SLOT = 28, 15  # a flow has a row at its counterparty, and a slot at the account
_NODE_WIDTH, _HEAD = 16, 9
_THINNEST, _THICKEST = 1.2, 10
_BLANK_ENDS = {"payers": "deposits", "payees": "withdrawals", "counterparties": "no counterparty"}


class Row(NamedTuple):
    flow: Flow | None  # None for all those that are left out
    text: str
    amount: float


class Place(NamedTuple):
    x: float
    y: float
    anchor: str


class Strand(NamedTuple):
    row: Row
    x: float
    y: float
    thickness: float
    path: str
    head: str
    name: Place
    figure: Place


def flow_charts(neighbourhood: Neighbourhood) -> list["Flows"]:
    """For a wide screen or paper, and for a narrow screen."""
    return [Flows(neighbourhood, narrow) for narrow in (False, True)]


class Flows:
    def __init__(self, neighbourhood: Neighbourhood, narrow: bool) -> None:
        """Where it is `narrow`, names stand above their flows instead of beside them."""
        self.neighbourhood, self._narrow = neighbourhood, narrow
        self.width, self._pitch = (NARROW_WIDTH, 48) if narrow else (WIDE_WIDTH, 30)
        self.centre = self.width / 2
        columns = [_rows(side, 15 if narrow else 26) for side in neighbourhood.sides]
        if not neighbourhood.directed:
            half = ceil(len(columns[0]) / 2)
            columns = [columns[0][:half], columns[0][half:]]
        depth, rows = max(2, *map(len, columns)), [*columns[0], *columns[1]]
        self.height = 2 * _TOP + (depth - 1) * self._pitch
        self._middle = self.height / 2
        self.node_top, self.node_height = self._middle - depth * _SLOT / 2 - 4, depth * _SLOT + 8
        self._largest = max((row.amount for row in rows if row.flow), default=0) or 1
        self._margin = 7 if narrow else round(max(120, name_room([row.text for row in rows]) + 16))
        self.strands = [
            self._strand(row, side, place - (len(column) - 1) / 2)
            for side, column in zip((-1, 1), columns, strict=True)
            for place, row in enumerate(column)
        ]

    def _strand(self, row: Row, side: int, place: float) -> Strand:
        """`side` is -1 on the left and 1 on the right."""
        x, y = self.centre + side * (self.centre - self._margin), self._middle + place * self._pitch
        slot_x, slot_y = self.centre + side * (_NODE_WIDTH / 2 + 1), self._middle + place * _SLOT
        thickness = _THINNEST + (_THICKEST - _THINNEST) * sqrt(min(row.amount / self._largest, 1))
        # Money runs from left to right, so the arrow's head is always at the right-hand end.
        outer, head = x - side * 8, ""
        if self.neighbourhood.directed:
            tip, level = (slot_x, slot_y) if side < 0 else (outer, y)
            half = 2.5 + thickness / 2
            head = f"M{tip} {level}l{-_HEAD} {-half:.1f}v{2 * half:.1f}z"
            slot_x, outer = (slot_x - _HEAD, outer) if side < 0 else (slot_x, outer - _HEAD)
        straight = x - side * (100 if self._narrow else 62)  # text runs along this stretch
        bend = (straight + slot_x) / 2
        path = f"M{outer} {y}H{straight}C{bend} {y} {bend} {slot_y} {slot_x} {slot_y}"
        inwards, outwards = ("start", "end") if side < 0 else ("end", "start")
        clear = round(thickness / 2 + 8, 1)
        name, figure = Place(x + side * 12, y, outwards), Place(x - side * 19, y - clear, inwards)
        if self._narrow:
            name, figure = Place(x + side * 6, y - 15, inwards), figure._replace(y=y + clear)
        return Strand(row, x, y, round(thickness, 1), path, head, name, figure)


def _rows(side: Side, name_cells: int) -> list[Row]:
    rows = [Row(flow, clipped(str(flow.node), name_cells), flow.amount) for flow in side.drawn]
    if side.one_ended:
        rows.append(Row(side.one_ended, _BLANK_ENDS[side.name], side.one_ended.amount))
    rows.sort(key=lambda row: -row.amount)
    return rows + [Row(None, f"{side.left_out:,} more", side.left_out_amount)] * bool(side.left_out)
