"""A case's transfers, with all that is needed to describe it."""

from dataclasses import dataclass, field
from typing import Literal

from oddnodes.core.graph.index import TimeUnit

Pattern = Literal[
    "structuring",
    "pass-through",
    "fan-in",
    "fan-out",
    "gather-scatter",
    "scatter-gather",
    "cycle",
    "chain",
    "dormant account",
    "unusual activity",
]
Role = Literal[
    "originator", "beneficiary", "intermediary", "collector", "distributor", "bystander", "hub"
]
Verdict = Literal["illicit", "licit", "unclear"]


@dataclass(frozen=True)
class Conventions:
    """How a bank tells the time, and what it must report."""

    unit: TimeUnit
    day: float  # in that unit
    limits: tuple[float, ...] = (10_000.0,)


@dataclass(frozen=True)
class Past:
    """An account's transfers, in either direction, that arrived before a given one."""

    count: int = 0
    largest: float = 0.0
    first: float = 0.0
    last: float = 0.0


@dataclass(frozen=True)
class End:
    """The payer or the payee of a transfer, as it stood then."""

    node: str
    customer: str | None = None
    external: bool = False
    hub: bool = False  # a shop, an exchange, a cash desk or the like
    past: Past = Past()

    @property
    def party(self) -> str:
        """One name for all of a customer's accounts."""
        return self.node if self.customer is None else f"customer {self.customer}"


@dataclass(frozen=True)
class CaseTransfer:
    number: int  # its place in the order of scoring
    id: str
    source: End | None
    target: End | None
    weight: float | None
    time: float | None
    score: float
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def ends(self) -> list[End]:
        return [end for end in (self.source, self.target) if end]


@dataclass(frozen=True)
class CaseAccount:
    node: str
    role: Role
    customer: str | None
    external: bool


@dataclass(frozen=True)
class CaseHeader:
    """Times are by the transfers' clock, which is the latest time seen so far."""

    number: int  # that of the transfer that opened it, so the oldest case has the lowest
    score: float
    opened_at: float
    updated_at: float
    previous: int | None = None  # a closed case about one of its accounts


def in_time_order(transfers: list[CaseTransfer]) -> list[CaseTransfer]:
    return sorted(transfers, key=lambda one: (one.time is None, one.time or 0, one.number))
