"""The immutable graph that every algorithm reads. `building.build_graph` makes one."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.labels import UNLABELLED as UNLABELLED
from oddnodes.core.graph.labels import LabelLog
from oddnodes.core.graph.transfers import Category, Transfers
from oddnodes.core.types import Array, Floats, Nodes, Offsets

# "seconds" count from 1970 in UTC; "steps" are the file's own numbers, such as years.
TimeUnit = Literal["seconds", "steps"]

_ACCOUNT_FIELDS = (
    "features", "feature_names", "categories", "date_features", "node_time", "node_time_unit",
    "labels", "label_time", "label_from_flags", "label_delay", "label_log", "unlisted_licit",
    "customer", "segment", "external",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes, the distinct pairs between them, and the uploaded rows behind each pair.

    Arrays are C-contiguous and of the stated type, so that each kernel is compiled once. An array
    that does not apply is empty. An undirected graph holds each pair once, with source <= target.
    """

    ids: NodeIds
    directed: bool
    weighted: bool  # False where each pair's weight is just its count
    time_unit: TimeUnit | None
    transfers: Transfers

    # Pairs, self-loops included, sorted by source and then target.
    out_start: Offsets  # node -> its first pair
    source: Nodes
    target: Nodes
    weight: Floats  # the sum of the rows' amounts
    count: Floats  # the number of transfers

    # The same pairs, sorted by target and then source.
    in_start: Offsets
    in_pair: Nodes
    in_source: Nodes

    # Rows, sorted by pair, time (blanks last) and amount.
    row_start: Offsets  # pair -> its first row
    amount: Floats  # finite and not negative; the row's count where the file has no amounts
    time: Floats  # NaN for a blank; empty without a time column
    row_count: Floats  # transfers in each row; empty where every row is one
    row_transfer: Nodes  # each row's number among the transfers
    one_ended: Nodes  # the numbers of the transfers with a blank end, which are in no pair

    features: Floats  # nodes x columns; NaN for a missing value
    feature_names: list[str]
    categories: dict[str, list[str]]  # text column -> its sorted values; features hold the places
    labels: Array  # int8: 1 illicit, 0 licit, or UNLABELLED
    node_time: Floats  # NaN for a blank; empty without one
    node_time_unit: TimeUnit | None

    netted: bool = (
        False  # the rows' amounts are net of their pair's refunds; the transfers' are not
    )
    date_features: list[str] = field(default_factory=list)  # in seconds since 1970

    # When each label became known, in `time_unit`. NaN, or empty, for an undated one. A label from
    # flags is undated, since its transfers and `label_delay` say when it was known.
    label_time: Floats = field(default_factory=lambda: np.empty(0))
    # True where a label only repeats the flags of the node's transfers. Empty without flags.
    label_from_flags: Array = field(default_factory=lambda: np.empty(0, bool))
    label_delay: float | None = None  # days until a transfer's flag is known
    label_log: LabelLog = field(default_factory=LabelLog)  # with the labels since replaced
    unlisted_licit: bool = False  # an account of which nothing is said is licit
    customer: Category | None = None
    segment: Category | None = None
    # True for another institution's account. Empty where all are the institution's own.
    external: Array = field(default_factory=lambda: np.empty(0, bool))

    # Results that several algorithms share, such as the undirected adjacency. Never stored.
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def pair_count(self) -> int:
        return len(self.target)

    @property
    def timed(self) -> bool:
        return self.time_unit is not None

    def with_accounts_of(self, other: "Graph") -> "Graph":
        """These transfers, with all that `other` knows of the same accounts."""
        return replace(self, **{name: getattr(other, name) for name in _ACCOUNT_FIELDS})

    def with_labels(self, log: LabelLog) -> "Graph":
        nodes = self.node_count
        has_flags = len(self.transfers.flag) or log.from_flags.any()
        return replace(
            self,
            label_log=log,
            labels=log.values(nodes, self.unlisted_licit),
            label_time=np.empty(0) if np.isnan(log.time).all() else log.times(nodes),
            label_from_flags=log.are_from_flags(nodes) if has_flags else np.empty(0, bool),
        )

    def full_label_log(self) -> LabelLog:
        """`label_log`, and then the labels that were set without it."""
        nodes, log = self.node_count, self.label_log
        present = LabelLog(
            np.arange(nodes, dtype=np.int32),
            self.labels,
            self.label_time if len(self.label_time) else np.full(nodes, np.nan),
            self.label_from_flags if len(self.label_from_flags) else np.zeros(nodes, bool),
        )
        differs = self.labels != log.values(nodes, self.unlisted_licit)
        differs |= np.isnan(log.times(nodes)) & ~np.isnan(present.time)
        return LabelLog.joined([log, present.select(differs)])
