"""A measure turns an account into a figure and, only when asked, into a sentence about it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oddnodes.core.graph import wording
from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.reasons.flow import MOST_CITED, WORDS, Flow, joined, most_telling
from oddnodes.core.reasons.network import Network, Side
from oddnodes.core.types import Array, Floats

if TYPE_CHECKING:
    from oddnodes.core.reasons.scene import Account

# How readily a measure speaks for its topic, against others that count as much.
DULL, VIVID = 0.3, 5.0
NOT_COUNTS = ("amount", "number", "share", "duration", "date", "ratio")


class Statement(NamedTuple):
    text: str  # with the account as its unspoken subject: "received 9,500 from A"
    accounts: list[int]
    transfers: list[int]


class Benchmark(NamedTuple):
    """What a figure is set against."""

    value: float
    of: str = "a typical account"
    approximate: bool = False


class Finding(NamedTuple):
    value: float  # NaN where the account has nothing to measure
    tell: Callable[[], Statement]
    benchmark: Benchmark | None = None  # by default, the median account
    at_least: bool = False
    before_call: bool = False  # a very busy account was read without the call's transfers


@dataclass(frozen=True, eq=False)
class Measure:
    code: str
    find: Callable[["Account"], Finding | None]  # None where the files cannot say
    unit: str  # one of NOT_COUNTS, or the noun that is counted
    topic: str  # measures of one topic share a reason
    risk: int = 0  # 1 or -1 where only a high or only a low figure can be a cause for suspicion
    clarity: float = 1.0
    than: tuple[str, str] | None = None  # words for high and low, where the figure means little
    leads: bool = False  # may speak for its topic even if the model leant on other columns of it
    local: bool = False  # reads only the account's own transfers
    slow: bool = False  # searches the graph from each of several accounts, which no live call does
    grows: bool = False  # more transfers never lower it
    sample: int = 255  # accounts whose median stands for that of all
    neutral: float | None = None  # the model's value for no departure, if not its median
    base: "Measure | None" = None  # the account's own figure, where this one adds a benchmark
    flag: str = ""  # the value of a text feature that it stands for: "country DE"
    of_all: Callable[[Network, Array], Floats] | None = None  # where many figures come cheaply

    def shown(self, value: float, time_unit: TimeUnit | None, approximate: bool = False) -> str:
        if value == 0 and self.unit not in ("duration", "date", "number", "share"):
            return "none"
        if approximate and self.unit not in ("duration", "date", "number"):
            value = wording.rounded(value)
        match self.unit:
            case "amount":
                text = wording.amount(average(value))
            case "number":
                text = wording.as_typed(wording.rounded(value, 6))
            case "share":
                text = wording.percent(value)
            case "duration":
                text = wording.duration(value, time_unit)
            case "date":
                text = wording.date(value)
            case noun:
                text = wording.counted(value, noun)
        return f"about {text}" if approximate and value else text


def cite(text: str, *flows: Flow, accounts: Iterable[int] | None = None) -> Statement:
    """The sentence with its evidence. By default, `accounts` are the flows' counterparties."""
    if not flows:
        return Statement(text, [], [])
    flow = joined(*flows)
    named = flow.parties()[:MOST_CITED].tolist() if accounts is None else list(accounts)
    return Statement(text, named, list(dict.fromkeys(flow.number[most_telling(flow)].tolist())))


def absent(text: str, value: float = nan) -> Finding:
    return Finding(value, lambda: cite(text))


def at_least(lower_bound: bool) -> str:
    return "at least " if lower_bound else ""


def average(value: float) -> float:
    """An amount that is no sum of the user's, to the cent."""
    return round(value, 2) if abs(value) >= 1 else wording.rounded(value, 3)


def on_each_side(
    code: str,
    find: Callable[[Flow, "Account"], Finding | None],
    unit: str,
    topic: str,
    needs: str = "",
    **traits: Any,
) -> list[Measure]:
    """A measure of what an account received, sent or, without direction, exchanged.

    `find` gets a flow that is not empty, and that holds only rows with the column that it `needs`.
    """

    def measure(side: Side) -> Measure:
        noun = WORDS[side].party if unit == "party" else unit

        def on_side(account: "Account") -> Finding | None:
            whole = account.flow(side)
            if not len(whole):
                is_zero = noun not in NOT_COUNTS or code.endswith("_total")
                return absent(whole.told(), 0 if is_zero else nan)
            flow = whole if not needs else whole.priced() if needs == "amount" else whole.dated()
            finding = find(flow, account) if len(flow) else None
            return leaving_out(finding, whole, needs) if finding and needs else finding

        name = code.format(side=side)
        return Measure(name, on_side, noun, f"{topic} {side}", local=True, **traits)

    return [measure(side) for side in WORDS]


def leaving_out(finding: Finding, whole: Flow, column: str) -> Finding:
    """Say so, where the figure had to do without rows that are blank in the column."""
    if not (blank := np.isnan(getattr(whole, column))).any():
        return finding
    blanks = wording.counted(whole.count[blank].sum(), "transfer")
    return with_note(finding, f"leaving out {blanks} with no {column}")


def with_note(finding: Finding, note: str) -> Finding:
    def tell() -> Statement:
        statement = finding.tell()
        return statement._replace(text=f"{statement.text}, {note}")

    return finding._replace(tell=tell)
