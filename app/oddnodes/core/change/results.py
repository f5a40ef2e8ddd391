"""What a comparison finds, as it is stored."""

from dataclasses import dataclass

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Floats


@dataclass(frozen=True)
class Span:
    """A stretch of time in the graph's unit. `since` is inside it, and `until` outside."""

    since: float
    until: float


@dataclass(frozen=True)
class Compared:
    before: Span
    after: Span
    whole_periods: bool  # False where the transfers cover only a part of one of the two


@dataclass(frozen=True)
class Agreement:
    """How well a measure's two rankings agree, and so whether it joins the merges."""

    kendall: float | None
    spearman: float | None
    kendall_word: str | None
    spearman_word: str | None
    used: bool
    reason: str | None
    sampled: bool = False


@dataclass(frozen=True)
class ListMetrics:
    """Each list runs from k = 1. Recall is null without positives."""

    average_precision: float | None
    precision_at_k: list[float]
    recall_at_k: list[float] | None
    precision: float
    recall: float | None
    base_rate: float


@dataclass(frozen=True)
class PeriodSummary:
    nodes: int
    nodes_opened: int
    nodes_closed: int
    edges_kept: int
    edges_lost: int
    edges_new: int
    no_change: bool
    note: str | None
    measures: dict[str, Agreement]
    metrics: dict[str, ListMetrics] | None  # over the labelled nodes
    # These are null where two graphs were compared.
    period: str | None = None
    start: float | None = None
    previous: str | None = None
    compared: Compared | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """The reasons of the top nodes, by node and then strength, with the edges behind each."""

    keys: Array  # finding x (node, pattern, first edge, stop)
    numbers: Floats  # finding x (surprise, contribution, the pattern's facts)
    edge_ends: Array  # edge x (source, target)
    edge_weights: Floats  # edge x (before, after)
    counts_every_loss: bool = False  # format 1 left out the counterparties that closed


@dataclass(frozen=True, eq=False)
class Comparison:
    """One pair of snapshots. Nodes are numbered like `ids`: those of either."""

    summary: PeriodSummary
    ids: NodeIds
    scored: list[str]
    scores: Floats  # ranking of `scored` x node
    measured: list[str]
    values: Array  # measure of `measured` x (before, after) x node
    ranks: Array  # the same
    findings: Findings
