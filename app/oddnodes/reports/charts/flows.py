"""A node between its payers and its payees. The macro `flows` in charts.html draws it."""

from math import ceil, sqrt
from typing import NamedTuple

from oddnodes.core.types import Plain
from oddnodes.reports.charts.plot import FULL_WIDTH, name_room

_TOP, _ROW, _SLOT = 70, 30, 17  # a flow has a row at its counterparty, and a slot at the node
_NODE_WIDTH, _HEAD = 16, 9
_THINNEST, _THICKEST = 1.2, 11
_CENTRE = FULL_WIDTH / 2


class Strand(NamedTuple):
    party: Plain | None  # None for all those that are left out
    amount: float
    side: int  # -1 on the left, 1 on the right
    x: float
    y: float
    thickness: float
    path: str
    head: str


class Flows:
    width, centre = FULL_WIDTH, _CENTRE

    def __init__(self, neighbourhood: Plain) -> None:
        self.neighbourhood, self._directed = neighbourhood, neighbourhood["directed"]
        columns = [
            [(party, party["amount"]) for party in side["shown"]]
            + [(None, side["left_out_amount"])] * bool(side["left_out"])
            for side in neighbourhood["sides"].values()
        ]
        if not self._directed:
            half = ceil(len(columns[0]) / 2)
            columns = [columns[0][:half], columns[0][half:]]
        rows = max(2, *map(len, columns))
        self.height = _TOP + rows * _ROW
        self._middle = _TOP + (rows - 1) * _ROW / 2
        self.node_top, self.node_height = self._middle - rows * _SLOT / 2 - 4, rows * _SLOT + 8
        parties = [party for column in columns for party, _ in column if party]
        self._largest = max((party["amount"] for party in parties), default=0) or 1
        self.margin = round(max(170, name_room([party["node"] for party in parties]) + 22))
        self.strands = [
            self._strand(party, amount, side, row - (len(column) - 1) / 2)
            for side, column in zip((-1, 1), columns, strict=True)
            for row, (party, amount) in enumerate(column)
        ]

    def _strand(self, party: Plain | None, amount: float, side: int, row: float) -> Strand:
        x, y = _CENTRE + side * (_CENTRE - self.margin), self._middle + row * _ROW
        slot_x, slot_y = _CENTRE + side * (_NODE_WIDTH / 2 + 1), self._middle + row * _SLOT
        thickness = _THINNEST + (_THICKEST - _THINNEST) * sqrt(min(amount / self._largest, 1))
        # Money runs from left to right, so the arrow's head is always at the right-hand end.
        outer, head = x - side * 8, ""
        if self._directed:
            tip, level = (slot_x, slot_y) if side < 0 else (outer, y)
            half = 2.5 + thickness / 2
            head = f"M{tip} {level}l{-_HEAD} {-half:.1f}v{2 * half:.1f}z"
            slot_x, outer = (slot_x - _HEAD, outer) if side < 0 else (slot_x, outer - _HEAD)
        straight = x - side * 62  # the amount is written above this stretch
        bend = (straight + slot_x) / 2
        path = f"M{outer} {y}H{straight}C{bend} {y} {bend} {slot_y} {slot_x} {slot_y}"
        return Strand(party, amount, side, x, y, round(thickness, 1), path, head)
