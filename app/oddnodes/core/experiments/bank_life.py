"""The invented bank's customers and their honest payments, some of which look like laundering."""

import numpy as np
from numpy.typing import ArrayLike

from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Floats

CHANNELS = ("card", "cash", "direct debit", "transfer")
MONTH = 30.4
NEWCOMER_SHARE, IDLE_SHARE = 0.12, 0.06


class Town:
    """Accounts by role, and the payments made so far. Times are days from the start."""

    def __init__(self, people: int, days: int, random: np.random.Generator) -> None:
        self.random, self.days, self.scheme = random, days, -1
        self.segment: list[str] = []
        self.people = self._open(people, "personal")
        self.savings = self._open(people // 3, "savings")  # of the first third of the people
        self.shops = self._open(people // 25, "retail")
        self.employers = self._open(people // 40, "corporate")
        self.landlords = self._open(people // 30, "property")
        self.trades = self._open(people // 40, "sole trader")
        self.utilities = self._open(3, "corporate")
        self.owner = np.arange(len(self.segment))
        self.owner[self.savings] = self.people[: len(self.savings)]

        self.wage = random.lognormal(7.8, 0.45, people)
        newcomer = random.random(people) < NEWCOMER_SHARE
        self.joined = np.where(newcomer, random.uniform(0, days, people), 0)
        self.idle = random.random(people) < IDLE_SHARE  # they bank elsewhere, mostly
        self.activity = random.gamma(3, 1 / 3, people) * np.where(self.idle, 0.02, 1)
        self._payments: list[Array] = []

    def pay(
        self,
        source: ArrayLike,
        target: ArrayLike,
        amount: ArrayLike,
        day: ArrayLike,
        channel: str = "transfer",
    ) -> None:
        columns = source, target, amount, day, CHANNELS.index(channel), self.scheme
        self._payments.append(np.array(np.broadcast_arrays(*columns), float).reshape(6, -1))

    def typed(self, amount: ArrayLike) -> Floats:
        """As people type amounts: often in whole units or tens."""
        unit = self.random.choice([0.01, 1, 10], np.shape(amount), p=[0.3, 0.35, 0.35])
        return np.maximum(np.floor(amount / unit), 1) * unit

    def someone(self, count: int) -> Array:
        """People, the more active the more often."""
        return self.random.choice(self.people, count, p=self.activity / self.activity.sum())

    def occasions(self, per_person_day: float) -> tuple[Array, Floats]:
        """Who does something, and when."""
        count = round(per_person_day * len(self.people) * self.days)
        return self.someone(count), self.random.uniform(0, self.days, count)

    def ledger(self) -> tuple[Array, ...]:
        """Source, target, amount, day, channel and scheme of each payment, in time order."""
        table = np.hstack(self._payments)
        source, target, _, day, _, _ = table
        joined = np.zeros(len(self.segment) + 1)
        joined[:-1] = np.append(self.joined, np.zeros(len(self.segment)))[self.owner]
        opened = np.maximum(joined[source.astype(int)], joined[target.astype(int)])
        table = table[:, (source != target) & (day >= opened) & (day < self.days)]
        source, target, amount, day, channel, scheme = table[:, np.argsort(table[3], kind="stable")]
        # Squeezing each day towards its afternoon keeps the order of its payments.
        day = np.floor(day) + np.interp(day % 1, [0, 0.04, 0.96, 1], [0, 8 / 24, 21 / 24, 1])
        whole = [column.astype(np.int32) for column in (source, target, channel, scheme)]
        return *whole[:2], amount.round(2), day, *whole[2:]

    def _open(self, count: int, segment: str) -> Array:
        self.segment += [segment] * count
        return np.arange(len(self.segment) - count, len(self.segment))


def live(town: Town) -> None:
    _monthly(town)
    _shopping(town)
    _among_people(town)
    _large_occasions(town)


def _popular(town: Town, accounts: Array, count: int) -> Array:
    chance = 1 / np.arange(2, len(accounts) + 2)
    return town.random.choice(accounts, count, p=chance / chance.sum())


def _monthly(town: Town) -> None:
    """Payroll, with changes of job; then rent, bills and saving."""
    random, people = town.random, town.people[~town.idle]
    count, wage = len(people), town.wage[people]
    employer, landlord = (_popular(town, role, count) for role in (town.employers, town.landlords))
    rent, rents = (wage * random.uniform(0.25, 0.45, count)).round(-1), random.random(count) < 0.6
    utility, bill_day = random.choice(town.utilities, count), random.uniform(0, 28, count)
    saves = people < len(town.savings)
    payday = random.choice([14, 24, 27], len(town.segment)) + random.random(len(town.segment))
    for start in np.floor(np.arange(0, town.days, MONTH)):
        for party, role in ((employer, town.employers), (landlord, town.landlords)):
            moved = random.random(count) < 0.025
            party[moved] = _popular(town, role, moved.sum())
        paid = start + payday[employer]
        town.pay(employer, people, wage * random.lognormal(0, 0.03, count), paid)
        due = start + random.uniform(0, 4, count)
        town.pay(people[rents], landlord[rents], rent[rents], due[rents])
        town.pay(
            people, utility, random.lognormal(4.6, 0.4, count), start + bill_day, "direct debit"
        )
        saved = town.typed(wage * random.uniform(0.05, 0.3, count))[saves]
        town.pay(people[saves], town.savings[people[saves]], saved, paid[saves] + 1)
        # Businesses buy from a few suppliers, and now and then from a new one.
        buyers = np.repeat(np.concatenate([town.shops, town.employers, town.trades]), 3)
        usual = (buyers * 7 + np.arange(len(buyers)) % 3) % len(town.employers)
        seller = np.where(random.random(len(buyers)) < 0.85, usual, random.permutation(usual))
        invoice, day = random.lognormal(8, 1, len(buyers)), random.uniform(0, MONTH, len(buyers))
        town.pay(buyers, town.employers[seller], invoice, start + day)


def _shopping(town: Town) -> None:
    random = town.random
    who, day = town.occasions(0.38)
    favourites = _popular(town, town.shops, 6 * len(town.people)).reshape(-1, 6)
    usual = favourites[who, random.integers(6, size=len(who))]
    shop = np.where(random.random(len(who)) < 0.85, usual, _popular(town, town.shops, len(who)))
    town.pay(who, shop, random.lognormal(3.2, 1, len(who)), day, "card")
    who, day = town.occasions(0.04)
    town.pay(who, NO_NODE, 20 * np.ceil(random.lognormal(1.2, 0.8, len(who))), day, "cash")
    who, day = town.occasions(0.005)
    town.pay(NO_NODE, who, town.typed(random.lognormal(5.8, 1.2, len(who))), day, "cash")
    # Shops bank their takings, some of them in sums around the reporting limit.
    for shop in town.shops[::2]:
        day = np.arange(0, town.days, random.choice([2, 3, 7])) + random.random()
        takings = random.lognormal(random.uniform(6.5, 9.2), 0.4, len(day))
        town.pay(NO_NODE, shop, town.typed(takings), day, "cash")


def _among_people(town: Town) -> None:
    random, people = town.random, len(town.people)
    who, day = town.occasions(0.04)
    friend = (who + random.choice([-3, -2, -1, 1, 2, 3], len(who))) % people
    town.pay(who, friend, town.typed(random.lognormal(3.8, 1.1, len(who))), day)
    who, day = town.occasions(0.008)  # second-hand goods
    town.pay(who, town.someone(len(who)), town.typed(random.lognormal(4.8, 1.3, len(who))), day)
    who, day = town.occasions(0.005)
    trade = _popular(town, town.trades, len(who))
    town.pay(who, trade, town.typed(random.lognormal(6.3, 1, len(who))), day)
    for host, start in zip(*town.occasions(1 / 5000), strict=True):  # whip-rounds, shared trips
        guests = town.someone(int(random.integers(4, 12)))
        shares = town.typed(random.lognormal(random.uniform(3, 5.8), 0.2, len(guests)))
        town.pay(guests, host, shares, start + random.uniform(0, 6, len(guests)))
        town.pay(host, random.choice(town.shops), shares.sum(), start + 7, "card")


def _large_occasions(town: Town) -> None:
    """A car is paid for out of savings, or with a relative's help; its seller may buy another."""
    random = town.random
    buyer, day = town.occasions(1 / 1500)
    count = len(buyer)
    price, seller = town.typed(random.lognormal(8.7, 0.7, count)), town.someone(count)
    own = town.savings[np.minimum(buyer, len(town.savings) - 1)]
    funder = np.where(buyer < len(town.savings), own, (buyer + 1) % len(town.people))
    funds = town.typed(price * random.uniform(0.5, 1.1, count))
    town.pay(funder, buyer, funds, day - random.exponential(3, count))
    town.pay(buyer, seller, price, day)
    again = random.random(count) < 0.3
    spent, later = town.typed(price * random.uniform(0.7, 1.5, count)), random.exponential(8, count)
    town.pay(seller[again], random.choice(town.shops), spent[again], (day + later)[again])
