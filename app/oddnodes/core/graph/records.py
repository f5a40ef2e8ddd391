"""Transfers as answers show them."""

from dataclasses import dataclass
from math import isnan

import numpy as np

from oddnodes.core.graph.calendar import END_OF_CALENDAR, FIRST_SECOND
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array


@dataclass(frozen=True)
class TransferRecord:
    """None is a blank, or a column that the files lack."""

    id: str
    source: str | None
    target: str | None
    weight: float | None
    time: str | float | None
    count: int
    flag: int | None
    attributes: dict[str, str]


def shown_time(time: float, unit: TimeUnit | None) -> str | float | None:
    """A date in ISO 8601, or a step as its number.

    >>> shown_time(1_741_000_000, "seconds"), shown_time(12.0, "steps")
    ('2025-03-03T11:06:40Z', 12.0)
    """
    if unit is None or isnan(time):
        return None
    if unit == "steps" or not FIRST_SECOND <= time < END_OF_CALENDAR:
        return float(time)
    return f"{np.datetime64(round(time * 1e6), 'us')}".rstrip("0").removesuffix(".") + "Z"


def transfer_record(graph: Graph, number: int) -> TransferRecord:
    transfers = graph.transfers

    def cell(column: Array, default: float) -> float:
        return float(column[number]) if len(column) else default

    source, target = (
        None if ends[number] == NO_NODE else graph.ids[ends[number]]
        for ends in (transfers.source, transfers.target)
    )
    weight, flag = cell(transfers.amount, np.nan), int(cell(transfers.flag, UNLABELLED))
    return TransferRecord(
        transfers.ids[number],
        source,
        target,
        None if isnan(weight) else weight,
        shown_time(cell(transfers.time, np.nan), graph.time_unit),
        int(cell(transfers.count, 1)),
        None if flag == UNLABELLED else flag,
        {each.name: text for each in transfers.attributes if (text := each[number]) is not None},
    )
