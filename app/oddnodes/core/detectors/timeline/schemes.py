"""Laundering typologies, made up from a bank's own accounts, amounts and hours.

Planted among the real transfers, they are what a model without labels learns to find. The real
transfers are its counter-examples, so it also learns what shops, payrolls and rents look like here.
"""

from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS
from oddnodes.core.detectors.timeline.feed import Feed
from oddnodes.core.features.typologies import JUST_UNDER
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array

SAMPLED = 200_000  # transfers whose amounts and ends the schemes draw on
MOST_SHUFFLED = 2**24  # they are drawn from at most so many, evenly spaced
QUICKEST_DAYS, SLOWEST_DAYS = 0.05, 15.0  # the mean time between a scheme's transfers
ORDINARY_SHARE = 0.3  # of schemes, whose amounts are like anyone's and unrelated to each other
CREW_SHARE, CREWS, CREW_SIZE = 0.3, 4, 60  # these schemes reuse the accounts of earlier ones
LARGE_FROM, LARGE_UP_TO = 0.25, 0.002  # the others' size, as the share of amounts that are larger


class Leg(NamedTuple):
    source: int
    target: int
    amount: float
    day: float  # since the scheme began
    like: int = -1  # the real transfer whose attributes it takes; -1 for any of its size


class Plotter:
    """Draws one scheme after another. Each has its own pace, size and kind of account."""

    def __init__(self, feed: Feed, days: float, random: np.random.Generator) -> None:
        self._random, self._days, transfers = random, days, feed.transfers
        stride = -(-len(feed) // MOST_SHUFFLED)
        rows = random.permutation(len(feed) // stride)[:SAMPLED] * stride
        amounts = np.nan_to_num(np.abs(transfers.amount[rows]))
        self._by_amount, self._amounts = rows[np.argsort(amounts)], np.sort(amounts)
        self._transfers = transfers
        self._limits = [
            limit
            for limit in feed.encoding.limits
            if np.ptp(self._amounts.searchsorted([JUST_UNDER * limit, limit])) > 0
        ]
        sent, received = (counts[:-1] for counts in feed.payments)
        # Where hardly any account both pays and is paid, as with cards, the schemes keep to that.
        active = sent + received > 0
        two_way = np.count_nonzero(sent * received) >= 0.05 * np.count_nonzero(active)
        roles = (active, active) if two_way else (sent > 0, received > 0)
        self._chances = [
            [np.cumsum(role * (sent + received) ** power) for role in roles] for power in (0, 0.5)
        ]
        self._typologies: list[Callable[[], list[Leg]]] = [self._fan_in, self._fan_out]
        if two_way:
            self._typologies += [self._gather_scatter, self._scatter_gather, self._mule]
            self._typologies += [self._chain, self._chain, self._cycle, self._layers]
        if self._limits:
            self._typologies.append(self._structuring)
        self._two_way = two_way
        self._crews: list[list[int]] = [[] for _ in range(CREWS)]

    def scheme(self) -> list[Leg]:
        """In time order."""
        random = self._random
        slowest = min(SLOWEST_DAYS, self._days / 15)
        self._pace = slowest * (QUICKEST_DAYS / SLOWEST_DAYS) ** random.random()
        self._ordinary = random.random() < ORDINARY_SHARE
        self._size = self._amount_at(1 - LARGE_FROM * (LARGE_UP_TO / LARGE_FROM) ** random.random())
        self._spread = random.uniform(0.02, 0.8)
        self._fee = random.uniform(0, 0.12)
        self._payers, self._payees = self._chances[random.integers(len(self._chances))]
        uses_crew = self._two_way and random.random() < CREW_SHARE
        self._crew = self._crews[random.integers(CREWS)] if uses_crew else None
        legs = self._typologies[random.integers(len(self._typologies))]()
        return sorted(
            (self._with_likeness(leg) for leg in legs if leg.source != leg.target),
            key=lambda leg: leg.day,
        )

    def _fan_in(self) -> list[Leg]:
        hub = self._payee()
        legs = self._gather(hub, self._width(), 0)
        if self._two_way and self._random.random() < 0.5:
            total = sum(leg.amount for leg in legs)
            legs.append(Leg(hub, self._payee(), self._passed(total), legs[-1].day + self._wait()))
        return legs

    def _fan_out(self) -> list[Leg]:
        hub, amounts = self._payer(), [self._amount() for _ in range(self._width())]
        legs = self._scatter(hub, amounts, 0)
        if self._two_way and not self._ordinary and self._random.random() < 0.5:
            legs.append(Leg(self._payer(), hub, sum(amounts) * (1 + self._fee), 0))
        return legs

    def _gather_scatter(self) -> list[Leg]:
        hub = self._payee()
        legs = self._gather(hub, self._width() // 2 + 1, 0)
        shares = self._random.dirichlet(np.full(self._width() // 2 + 1, 5))
        total = sum(leg.amount for leg in legs)
        amounts = [self._passed(total * share) for share in shares]
        return legs + self._scatter(hub, amounts, legs[-1].day)

    def _scatter_gather(self) -> list[Leg]:
        sink, amounts = self._payee(), [self._amount() for _ in range(self._width() // 2 + 1)]
        legs = self._scatter(self._payer(), amounts, 0)
        return legs + [self._relayed(leg, sink) for leg in legs]

    def _mule(self) -> list[Leg]:
        """One account passes on receipt after receipt, often to the same payee."""
        legs = self._gather(self._payee(), int(self._random.integers(1, 6)), 0)
        sink = self._payee() if self._random.random() < 0.5 else None
        return legs + [self._relayed(leg, self._payee() if sink is None else sink) for leg in legs]

    def _chain(self, closed: bool = False) -> list[Leg]:
        accounts = [self._payer() for _ in range(self._random.integers(3, 9))]
        steps = list(pairwise(accounts + accounts[:1] * closed))
        legs = [Leg(*steps[0], self._amount(), 0)]
        for _, target in steps[1:]:
            legs.append(self._relayed(legs[-1], target))
        return legs

    def _cycle(self) -> list[Leg]:
        return self._chain(closed=True)

    def _layers(self) -> list[Leg]:
        """Each account of one layer pays each of the next."""
        sizes = self._random.integers(2, 5, self._random.integers(2, 4))
        layers = [[self._payer() for _ in range(size)] for size in sizes]
        ends = [pair for two in pairwise(layers) for pair in product(*two)]
        days = self._days_after(0, len(ends))
        return [Leg(*pair, self._amount(), day / 2) for pair, day in zip(ends, days, strict=True)]

    def _structuring(self) -> list[Leg]:
        """Into or out of one account, the way in which such sums usually come or go here."""
        random, limit = self._random, self._random.choice(self._limits)
        near = self._amounts.searchsorted([limit / 10, limit])
        like = int(self._by_amount[random.integers(*near)])
        inward, same_party = random.random() < 0.7, random.random() < 0.7
        account = self._payee() if inward else self._payer()
        party = (self._transfers.source if inward else self._transfers.target)[like]
        lowest, legs = random.uniform(JUST_UNDER - 0.05, 0.97), []
        for day in self._days_after(0, self._width()):
            party = party if same_party else self._payer() if inward else self._payee()
            source, target = (party, account) if inward else (account, party)
            legs.append(Leg(source, target, limit * random.uniform(lowest, 0.999), day, like))
        return legs

    def _gather(self, hub: int, count: int, start: float) -> list[Leg]:
        days = self._days_after(start, count)
        return [Leg(self._payer(), hub, self._amount(), day) for day in days]

    def _scatter(self, hub: int, amounts: list[float], start: float) -> list[Leg]:
        days = self._days_after(start, len(amounts))
        return [Leg(hub, self._payee(), *leg) for leg in zip(amounts, days, strict=True)]

    def _relayed(self, leg: Leg, target: int) -> Leg:
        return Leg(leg.target, target, self._passed(leg.amount), leg.day + self._wait())

    def _payer(self) -> int:
        return self._account(self._payers)

    def _payee(self) -> int:
        return self._account(self._payees)

    def _account(self, chances: Array) -> int:
        if not chances[-1]:
            return NO_NODE
        if self._crew and self._random.random() * CREW_SIZE < len(self._crew):
            return self._crew[self._random.integers(len(self._crew))]
        account = int(chances.searchsorted(self._random.random() * chances[-1], side="right"))
        if self._crew is not None:
            self._crew.append(account)
        return account

    def _width(self) -> int:
        return int(self._random.integers(4, 14))

    def _wait(self) -> float:
        return self._pace * self._random.exponential()

    def _days_after(self, start: float, count: int) -> list[float]:
        return (start + self._pace * self._random.exponential(size=count).cumsum()).tolist()

    def _amount_at(self, share: float) -> float:
        return float(self._amounts[int(share * (len(self._amounts) - 1))])

    def _amount(self) -> float:
        if self._ordinary:
            return self._amount_at(self._random.random())
        return self._size * self._random.lognormal(0, self._spread)

    def _passed(self, amount: float) -> float:
        return (
            self._amount() if self._ordinary else amount * (1 - self._fee * self._random.random())
        )

    def _with_likeness(self, leg: Leg) -> Leg:
        if leg.like >= 0:
            return leg
        place = self._amounts.searchsorted(leg.amount) + self._random.integers(-50, 50)
        return leg._replace(like=self._by_amount[np.clip(place, 0, len(self._amounts) - 1)])


class Planted(NamedTuple):
    """Made-up transfers, in the order of the real ones that they follow."""

    after: Array  # the row whose time it takes
    source: Array
    target: Array
    amount: Array
    like: Array
    scheme: Array


def plant(feed: Feed, count: int, random: np.random.Generator) -> Planted:
    """About `count` transfers. Each takes a real one's time, so that its hour tells nothing."""
    time = feed.transfers.time[: feed.dated]
    unit_days = feed.encoding.unit_seconds / DAY_SECONDS
    plotter = Plotter(feed, (time[-1] - time[0]) * unit_days, random)
    parts, total = [], 0
    for scheme in range(count):
        legs = np.array(plotter.scheme()).reshape(-1, len(Leg._fields))
        source, target, amount, day, like = legs.T
        due = time[random.integers(len(time))] + day / unit_days
        # Among transfers of one time, such as a day's, each takes a random place.
        times = time[time.searchsorted(due, side="right") - 1]
        after = np.sort(
            random.integers(time.searchsorted(times), time.searchsorted(times, "right"))
        )
        part = np.array([after, source, target, amount.round(2), like, np.full(len(day), scheme)])
        parts.append(part[:, due <= time[-1]])
        if (total := total + parts[-1].shape[1]) >= count:
            break
    table = np.hstack(parts)
    after, source, target, amount, like, schemes = table[:, np.argsort(table[0], kind="stable")]
    whole = (column.astype(np.int32) for column in (after, source, target, like, schemes))
    after, source, target, like, schemes = whole
    return Planted(after, source, target, amount, like, schemes)
