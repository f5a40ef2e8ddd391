"""What grouping remembers of cases. Their transfers are kept elsewhere."""

from dataclasses import dataclass, field
from typing import NamedTuple

from oddnodes.core.monitoring.case import CaseHeader
from oddnodes.core.monitoring.watchlist import Watched

LONGEST_LINK_DAYS = 180
CENTRAL_FROM = 3  # transfers in one direction, from which a party's link lasts longest
REOPENING = 0.75  # of a closed case's median amount, which new suspicious transfers must reach
# A case scores the weighted mean of its best transfers, in which those that it lacks count as 0.
SCORE_WEIGHTS = tuple(0.3 * 0.7**place for place in range(20))


@dataclass
class OpenCase:
    number: int
    began_at: float  # its first transfer may have been pulled in
    opened_at: float
    updated_at: float
    previous: int | None = None
    size: int = 0
    best: list[float] = field(default_factory=list)
    parties: list[int] = field(default_factory=list)

    @property
    def header(self) -> CaseHeader:
        score = sum(share * one for share, one in zip(SCORE_WEIGHTS, self.best, strict=False))
        return CaseHeader(self.number, score, self.opened_at, self.updated_at, self.previous)

    def rank(self, *scores: float) -> None:
        self.best = sorted([*self.best, *scores], reverse=True)[: len(SCORE_WEIGHTS)]


@dataclass
class Link:
    """A party's part in an open case, through which more transfers can join."""

    case: int
    row: int  # its latest transfer there
    clock: float
    paid: int = 0
    received: int = 0

    @property
    def is_central(self) -> bool:
        return max(self.paid, self.received) >= CENTRAL_FROM


@dataclass
class Closure:
    case: int
    allowance: float  # the suspicious weight that opens nothing yet


class Member(NamedTuple):
    watched: Watched
    case: int  # when it joined
    hubs: tuple[bool, bool]


@dataclass
class Changes:
    """What a run of transfers did."""

    alerts: dict[int, int] = field(default_factory=dict)  # transfer -> its case, on arrival
    members: list[Member] = field(default_factory=list)
    cases: dict[int, OpenCase] = field(default_factory=dict)  # opened, grown or absorbed
    merged: dict[int, int] = field(default_factory=dict)  # absorbed -> older case

    def survivor(self, case: int) -> int:
        while case in self.merged:
            case = self.merged[case]
        return case


@dataclass
class Casebook:
    """The cases that can still grow. A party is a customer, or an account that has none."""

    threshold: float
    hub_from: float  # counterparties
    cases: dict[int, OpenCase] = field(default_factory=dict)
    links: dict[int, Link] = field(default_factory=dict)
    closures: dict[int, Closure] = field(default_factory=dict)
    taken: dict[int, float] = field(default_factory=dict)  # rows in a case, and their clocks
    swept_at: float | None = None

    def close(self, case: int, parties: list[int], median_weight: float) -> None:
        """A party remembers its latest case, in whatever order analysts get to them."""
        self.cases.pop(case, None)
        for party in parties:
            if party not in self.closures or self.closures[party].case < case:
                self.closures[party] = Closure(case, REOPENING * median_weight)

    def close_in_shadow(self, case: int, parties: list[int], median_weight: float) -> None:
        """A challenger groups in its own way, so the parties leave whichever cases hold them."""
        self.close(case, parties, median_weight)
        for party in parties:
            self.links.pop(party, None)

    def merge(self, older: OpenCase, newer: OpenCase) -> None:
        del self.cases[newer.number]
        for party in newer.parties:
            if (link := self.links.get(party)) and link.case == newer.number:
                link.case = older.number
        older.parties += newer.parties
        older.size += newer.size
        older.began_at = min(older.began_at, newer.began_at)
        older.previous = newer.previous if older.previous is None else older.previous
        older.rank(*newer.best)

    def sweep(self, clock: float, day: float) -> None:
        """Forget only what no later transfer can reach, so that it makes no difference when."""
        if self.swept_at is not None and clock - self.swept_at < 30 * day:
            return
        oldest, self.swept_at = clock - (LONGEST_LINK_DAYS + 1) * day, clock
        self.cases = {key: case for key, case in self.cases.items() if case.updated_at >= oldest}
        self.links = {key: link for key, link in self.links.items() if link.clock >= oldest}
        self.taken = {row: then for row, then in self.taken.items() if then >= oldest}
