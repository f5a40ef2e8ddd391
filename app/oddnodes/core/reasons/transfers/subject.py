"""The transfer that is being explained, and the phrases that its reasons share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddnodes.core.graph import wording
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.transfers.ledger import Ledger, Statement
from oddnodes.core.types import Array

End = Literal["source", "target"]
Side = Literal["sent", "received"]

OWN_SIDE: dict[End, Side] = {"source": "sent", "target": "received"}
RECENT_DAYS = 30
USUAL_DAYS = 180


@dataclass(frozen=True, eq=False)
class Finding:
    text: str
    behind: Statement
    value: float | None = None
    typical: float | None = None  # the same figure in the account's own past


class Subject:
    """Whatever it gives lies no later than the transfer, and includes it."""

    def __init__(self, ledger: Ledger, number: int) -> None:
        self.ledger, self.number, self.row = ledger, number, ledger.transfer(number)
        self.amount, self.time = self.row.amount.item(), self.row.time.item()
        self.source, self.target = self.row.source.item(), self.row.target.item()
        self.day, self.unit = ledger.conventions.day, ledger.graph.time_unit

    def account(self, end: End) -> int:
        return self.source if end == "source" else self.target

    def past(self, account: int, side: Side | None = None) -> Statement:
        """Empty for a blank end, and for a transfer without a time."""
        if account == NO_NODE:
            return self.row[:0]
        rows = self.ledger.statement(account).up_to(self.time, self.number)
        if side is None:
            return rows
        return rows[(rows.source if side == "sent" else rows.target) == account]

    def recent(self, rows: Statement, days: float = RECENT_DAYS) -> Statement:
        return rows.during(self.time - days * self.day)

    def usual(self, rows: Statement, until: float) -> Statement:
        return rows.during(until - USUAL_DAYS * self.day, until)

    def days_on_record(self, until: float) -> float:
        """How many of the usual days before `until` the graph covers."""
        days = np.ceil((until - self.ledger.first_time()) / self.day)
        return float(np.clip(days, 0, USUAL_DAYS))

    def before(self, until: float) -> str:
        if not (days := self.days_on_record(until)):
            return "on record before"
        length = wording.duration(days * self.day, self.unit)
        return f"in the {length}{' on record' if days < USUAL_DAYS else ''} before"

    def when(self, rows: Statement) -> str:
        return wording.span(rows.time[0], rows.time[-1], self.unit)

    def names(self, accounts: Array) -> str:
        distinct = list(dict.fromkeys(accounts[accounts != NO_NODE].tolist()))
        return wording.listing([self.ledger.name(each) for each in distinct[:3]], len(distinct))

    def described(self, row: Statement | None = None) -> str:
        """One transfer: who paid whom how much, and when."""
        row = self.row if row is None else row
        paid = "money" if np.isnan(row.amount[0]) else wording.amount(row.amount.item())
        when = "" if np.isnan(row.time[0]) else f" {self.when(row)}"
        if row.source[0] == NO_NODE:
            return f"{self.names(row.target)} received {paid} with no named payer{when}"
        if row.target[0] == NO_NODE:
            return f"{self.names(row.source)} paid out {paid} with no named payee{when}"
        return f"{self.names(row.source)} sent {paid} to {self.names(row.target)}{when}"


def worth(rows: Statement) -> str:
    """A clause for the rows' total, or nothing where they have no amounts."""
    return "" if np.isnan(rows.amount).all() else f" worth {wording.amount(rows.total)}"


def others(rows: Statement, side: Side) -> Array:
    return rows.target if side == "sent" else rows.source


def count_or_none(count: float) -> str:
    return wording.number(count) if count else "none"
