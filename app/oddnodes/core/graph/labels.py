"""Labels as a log of what was said of each account, so that the past can be asked about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial

import numpy as np

from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array, Floats, Nodes

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class LabelLog:
    """An account's last row holds. A row with the value UNLABELLED takes a label away."""

    node: Nodes = field(default_factory=lambda: np.empty(0, np.int32))
    value: Array = field(default_factory=lambda: np.empty(0, np.int8))
    time: Floats = field(default_factory=lambda: np.empty(0))  # when it became known, or NaN
    from_flags: Array = field(default_factory=lambda: np.empty(0, bool))  # such rows are undated

    @classmethod
    def joined(cls, logs: Sequence["LabelLog"]) -> "LabelLog":
        names = [column.name for column in fields(cls)]
        return cls(*(np.concatenate([getattr(log, n) for log in (cls(), *logs)]) for n in names))

    @classmethod
    def of_flags(cls, labels: Array) -> "LabelLog":
        """A row for each node that `label_ends` has labelled."""
        node = np.flatnonzero(labels != UNLABELLED).astype(np.int32)
        return cls(node, labels[node], np.full(len(node), np.nan), np.ones(len(node), bool))

    def __len__(self) -> int:
        return len(self.node)

    def select(self, rows: Array) -> "LabelLog":
        return LabelLog(self.node[rows], self.value[rows], self.time[rows], self.from_flags[rows])

    def followed_by_later(self, base: "LabelLog", node_count: int) -> "LabelLog":
        """These rows, and then the base's that are dated later, so that the latest still holds."""
        own, present = np.full((2, node_count), np.nan)
        own[self.node], present[base.node] = self.time, base.time
        is_later = (base.time > own[base.node]) & (present > own)[base.node]
        return LabelLog.joined([self, base.select(is_later)])

    def values(self, node_count: int, unlisted_licit: bool = False) -> Array:
        """Each node's present label."""
        labels = np.full(node_count, UNLABELLED, np.int8)
        labels[self.node] = self.value
        return np.maximum(labels, 0) if unlisted_licit else labels

    def times(self, node_count: int) -> Floats:
        """When each node's present label became known."""
        log, time = self._without_repeats(), np.full(node_count, np.nan)
        time[log.node] = np.where(log.value == UNLABELLED, np.nan, log.time)
        return time

    def are_from_flags(self, node_count: int) -> Array:
        from_flags = np.zeros(node_count, bool)
        from_flags[self.node] = self.from_flags
        return from_flags

    def count_undated(self, node_count: int) -> int:
        """Labels that neither a date nor a flagged transfer places in time."""
        is_stated = (self.values(node_count) != UNLABELLED) & ~self.are_from_flags(node_count)
        return int((is_stated & np.isnan(self.times(node_count))).sum())

    def known_by(
        self, until: float, transfers: Transfers, is_known: Array, node_count: int
    ) -> "LabelLog":
        """The log as it stood just before `until`, with only the flags of the mask `is_known`."""
        log = self._without_repeats()
        log = log.select(~(log.time >= until))
        if not len(transfers.flag):
            return log
        then, flag = label_ends(transfers, is_known, node_count), transfers.flag
        # A label from transfers that the graph no longer holds has nothing to hide, and stays.
        rests_on_hidden = np.where(
            log.value == 1,
            _are_ends(transfers, lambda at: ~is_known[at] & (flag[at] == 1), node_count)[log.node],
            _are_ends(transfers, lambda at: ~is_known[at], node_count)[log.node],
        )
        is_stale = log.from_flags & rests_on_hidden & (then[log.node] != log.value)
        return LabelLog.joined([LabelLog.of_flags(then), log.select(~is_stale)])

    def _without_repeats(self) -> "LabelLog":
        """A label that is given again has been known since its earliest date."""
        if np.isnan(self.time).all():
            return self
        log = self.select(np.argsort(self.node, kind="stable"))
        changes = [each[1:] != each[:-1] for each in (log.node, log.value, log.from_flags)]
        first = np.flatnonzero(np.append(True, np.any(changes, axis=0)))
        return replace(log.select(first), time=np.fmin.reduceat(log.time, first))


def label_ends(transfers: Transfers, counted: Array, node_count: int) -> Array:
    """A flagged transfer makes its ends illicit; one with a blank flag leaves them in doubt."""
    labels = np.full(node_count, UNLABELLED, np.int8)
    is_counted = np.broadcast_to(counted, len(transfers))

    def has_flag(flag: int, rows: slice) -> Array:
        return is_counted[rows] & (transfers.flag[rows] == flag)

    for flag in (0, UNLABELLED, 1):
        labels[_are_ends(transfers, partial(has_flag, flag), node_count)] = flag
    return labels


def _are_ends(transfers: Transfers, is_chosen: Callable[[slice], Array], node_count: int) -> Array:
    is_end = np.zeros(node_count + 1, bool)  # the last place takes NO_NODE
    for rows in stretches(len(transfers)):
        chosen = is_chosen(rows)
        is_end[transfers.source[rows][chosen]] = is_end[transfers.target[rows][chosen]] = True
    return is_end[:-1]
