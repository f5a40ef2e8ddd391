"""A case in a few sentences. Figures come from its transfers, or an account's earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from oddnodes.core.graph.wording import amount, counted, date, listing, span
from oddnodes.core.monitoring.case import (
    CaseAccount,
    CaseTransfer,
    Conventions,
    Pattern,
    in_time_order,
)
from oddnodes.core.monitoring.typology import (
    Flows,
    Shape,
    accounts_of,
    comes_back,
    shape_of,
    total,
    was_dormant,
    without_petty,
)

_OTHER_SHAPE_FROM = 3  # transfers
_MOST_OTHER_SHAPES = 2


@dataclass(frozen=True)
class Description:
    pattern: Pattern
    summary: str
    total_weight: float
    transfers: list[CaseTransfer]  # in time order
    accounts: list[CaseAccount]


def describe(transfers: list[CaseTransfer], conventions: Conventions) -> Description:
    """
    >>> from oddnodes.core.monitoring.case import End, Past
    >>> ann = End("Ann", past=Past(count=4, largest=120, first=-9e6, last=-86400))
    >>> deposits = [CaseTransfer(n, f"t{n}", None, ann, 9500 + n, 86400 * n, 1) for n in range(3)]
    >>> print(describe(deposits, Conventions("seconds", 86400)).summary.replace(". ", ".\\n"))
    Ann received 3 deposits of 9,500 to 9,502, totalling 28,503, between 1 and 3 January 1970.
    Each is just under 10,000.
    Before that, Ann had 4 transfers on record since 18 September 1969, the largest of 120.
    """
    transfers = in_time_order(transfers)
    flows, accounts = Flows(without_petty(transfers)), accounts_of(transfers)
    shape = shape_of(flows, conventions)
    writer = _Writer(flows, conventions)
    sentences, told = writer.story(shape)
    for other in islice(_other_shapes(flows, shape, conventions), _MOST_OTHER_SHAPES):
        sentences += [f"The case also shows {_called(other)}.", *writer.story(other)[0]]
    if told < len(transfers):
        among = counted(len(accounts), "account")
        sentences.append(f"In all, the case holds {writer.figures(transfers)}, involving {among}.")
    sentences += writer.past(shape)
    return Description(shape.pattern, " ".join(sentences), total(transfers), transfers, accounts)


def _other_shapes(flows: Flows, shape: Shape, conventions: Conventions) -> Iterator[Shape]:
    """A scheme must not go untold because it shares an account with a larger one."""
    rest = flows.transfers
    while True:
        told = {one.number for one in shape.transfers}
        rest = without_petty([one for one in rest if one.number not in told])
        if len(rest) < _OTHER_SHAPE_FROM:
            return
        shape = shape_of(Flows(rest), conventions)
        unnamed = shape.pattern in ("dormant account", "unusual activity")
        if unnamed or len(shape.transfers) < _OTHER_SHAPE_FROM:
            return
        yield shape


def _called(shape: Shape) -> str:
    return shape.pattern if shape.pattern == "structuring" else f"a {shape.pattern}"


class _Writer:
    def __init__(self, flows: Flows, conventions: Conventions) -> None:
        self._flows, self._unit, self._day = flows, conventions.unit, conventions.day

    def story(self, shape: Shape) -> tuple[list[str], int]:
        """The sentences, and the most transfers that one of their totals covers."""
        flows, first, transfers = self._flows, shape.parties[0], shape.transfers
        if shape.pattern == "cycle":
            circle = self._names(shape.parties)
            text = f"Money went round among {circle}, in {self.figures(transfers)}."
            if not comes_back(transfers):
                text = f"Payments among {circle} form a ring, though not in time order:"
                text += f" {self.figures(transfers)}."
            return [text], len(transfers)
        if shape.pattern == "chain":
            start, *between, end = shape.parties
            route = f"from {self._name(start)} through {self._names(between)} to {self._name(end)}"
            return [
                f"Money was passed on from account to account in {self.figures(transfers)}.",
                f"The longest route runs {route}.",
            ], len(transfers)
        numbers = {one.number for one in transfers}
        last = shape.parties[-1]
        received = [one for one in flows.received[last] if one.number in numbers]
        paid = [one for one in flows.paid[first] if one.number in numbers]
        legs = [self._received(last, received)] if received else []
        legs += [self._paid(first, paid)] if paid else []
        if paid and transfers[0] in paid:
            legs.reverse()
        if shape.pattern == "structuring":
            legs.append(f"Each is just under {amount(shape.limit)}.")
        return legs, max(len(received), len(paid))

    def figures(self, transfers: list[CaseTransfer], noun: str = "transfer", who: str = "") -> str:
        weights = [one.weight for one in transfers if one.weight is not None]
        times = [one.time for one in transfers if one.time is not None]
        text = counted(len(transfers), noun)
        if weights:
            text += f" of {amount(min(weights))}"
            text += f" to {amount(max(weights))}" if max(weights) > min(weights) else ""
        text += who
        if weights and len(transfers) > 1:
            text += f", totalling {amount(total(transfers))}{',' if times else ''}"
        return f"{text} {span(min(times), max(times), self._unit)}" if times else text

    def past(self, shape: Shape) -> list[str]:
        """Where one account structures into one other, either may be the one to look at."""
        both = Flows(shape.transfers).subjects
        parties = both if shape.pattern == "structuring" and len(both) == 2 else shape.parties[:1]
        return [text for party in parties for text in self._past_of(party, shape.transfers)]

    def _past_of(self, party: str, transfers: list[CaseTransfer]) -> list[str]:
        first, end = next((one, end) for one in transfers for end in one.ends if end.party == party)
        past, start = end.past, first.time
        if start is None or (past.count and past.last > start):  # it arrived late
            return []
        if not past.count:
            return [f"{end.node} had no earlier transfer on record."]
        text = f"Before that, {end.node} had {counted(past.count, 'transfer')} on record"
        text += f" since {date(past.first, self._unit)}"
        text += f", the largest of {amount(past.largest)}" if past.largest else ""
        if was_dormant(end, first, self._day):
            text += f", and none after {date(past.last, self._unit)}"
        return [f"{text}."]

    def _received(self, party: str, transfers: list[CaseTransfer]) -> str:
        payers = [one.source.party for one in transfers if one.source]
        return self._leg(party, "received", "from", "deposit", payers, transfers)

    def _paid(self, party: str, transfers: list[CaseTransfer]) -> str:
        payees = [one.target.party for one in transfers if one.target]
        return self._leg(party, "made", "to", "withdrawal", payees, transfers)

    def _leg(
        self,
        party: str,
        verb: str,
        preposition: str,
        one_ended: str,
        others: list[str],
        transfers: list[CaseTransfer],
    ) -> str:
        noun = "transfer" if others else one_ended
        if all(_is_cash(one) for one in transfers):
            # An account that is no hub may itself be the till, so cash may be going either way.
            at_desk = all(self._flows.first_end[other].hub for other in others)
            noun = f"cash {one_ended if at_desk else noun}"
        who = f" {preposition} {self._names(others)}" if others else ""
        if others and (blank := [one for one in transfers if len(one.ends) == 1]):
            kind = f"cash {one_ended}" if all(map(_is_cash, blank)) else one_ended
            who = f" ({counted(len(blank), kind)}, and {len(others):,}{who})"
        name = self._name(party)
        name = name if name == self._flows.first_end[party].node else f"C{name[1:]}"
        return f"{name} {verb} {self.figures(transfers, noun, who)}."

    def _names(self, parties: list[str]) -> str:
        return listing([self._name(party) for party in dict.fromkeys(parties)], most=5)

    def _name(self, party: str) -> str:
        """The account, unless the case holds several of one customer."""
        ends = (end for one in self._flows.touching(party) for end in one.ends)
        nodes = list(dict.fromkeys(end.node for end in ends if end.party == party))
        return nodes[0] if len(nodes) == 1 else f"{party} (accounts {listing(nodes)})"


def _is_cash(transfer: CaseTransfer) -> bool:
    return any(
        "cash" in text.lower().replace("_", " ").split() for text in transfer.attributes.values()
    )
