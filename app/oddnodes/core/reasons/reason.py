"""One reason for a score. Light: the API describes its answers by it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    code: str
    text: str
    contribution: float
    value: float | None
    typical: float | None
    counterparties: list[str]
    transfers: list[str]
