"""The rows of a graph that is being assembled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from oddnodes.core.graph.building import row_ends
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.types import Array, Floats, Nodes
from oddnodes.ingest.source import Source

_TIMES = {None: "no times", "seconds": "dates", "steps": "step numbers for times"}


@dataclass
class Rows:
    source: Nodes
    target: Nodes
    amount: Floats | None
    count: Floats | None
    time: Floats | None
    time_unit: TimeUnit | None
    flags: Array | None = None  # each row's label

    @classmethod
    def of(cls, graph: Graph, numbers: Nodes) -> "Rows":
        count = graph.row_count if len(graph.row_count) else None
        time = graph.time if graph.timed else None
        source, target = (numbers[end] for end in row_ends(graph))
        return cls(source, target, graph.amount, count, time, graph.time_unit)

    def pop(self, column: str) -> Any:
        values = getattr(self, column)
        setattr(self, column, None)
        return values

    def counts(self) -> Floats:
        return np.ones(len(self.source)) if self.count is None else self.count

    def amounts(self) -> Floats:
        return self.counts() if self.amount is None else self.amount


def append_rows(source: Source, old: Rows, weighted: bool, new: Rows) -> Rows:
    """The base graph's rows, and then the new ones."""
    source.check_rows(len(old.source) + len(new.source))
    if new.time_unit != old.time_unit:
        way_out = "a matching column" if old.time_unit else "none"
        raise source.error(
            f"the file has {_TIMES[new.time_unit]}, but the base graph has "
            f"{_TIMES[old.time_unit]}. Set `time` to {way_out}."
        )
    if weighted and new.amount is None:
        raise source.error("the base graph has amounts, but the file has none. Set `weight`.")
    if not weighted and not np.array_equal(new.amounts(), new.counts()):
        raise source.error(
            "the file has amounts, but the base graph has none. Set `weight` to none."
        )
    has_counts = old.count is not None or new.count is not None
    return Rows(
        np.concatenate([old.source, new.source]),
        np.concatenate([old.target, new.target]),
        np.concatenate([old.amounts(), new.amounts()]),
        np.concatenate([old.counts(), new.counts()]) if has_counts else None,
        None if old.time is None or new.time is None else np.concatenate([old.time, new.time]),
        old.time_unit,
    )


def net_amounts(source: Nodes, target: Nodes, amount: Floats, directed: bool) -> tuple[Floats, int]:
    """Amounts with each pair's refunds spread over its payments, and how many pairs end below 0."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    pair = pl.Series(source.astype(np.int64) << 32 | target)
    touched = np.flatnonzero(pair.is_in(pair.filter(amount < 0).implode()).to_numpy())
    # Adding in order of size makes the sums independent of the order of the rows.
    touched = touched[np.argsort(amount[touched])]
    group = np.unique(pair.to_numpy()[touched], return_inverse=True)[1]
    paid = np.maximum(amount[touched], 0)
    net, gross = np.bincount(group, amount[touched]), np.bincount(group, paid)
    share = np.divide(paid, gross[group], out=np.zeros(len(paid)), where=paid > 0)
    amount[touched] = share * np.maximum(net, 0)[group]
    return amount, int((net < 0).sum())
