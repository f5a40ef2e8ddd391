"""Counterparties lost and gained, and accounts that open or close."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddnodes.core.change.patterns import CODES
from oddnodes.core.change.signals.signal import Description, Signal
from oddnodes.core.change.signals.tails import (
    SizeGroups,
    binomial_surprise,
    fisher,
    materiality,
    poisson_surprise,
    quantile,
    sample,
    size_surprise,
)
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Changes
from oddnodes.core.types import Array, Floats

LEAST_NAMED = np.log(10)  # a half of a two-sided pattern is named only above this surprise
FITTING_ROUNDS = 6


class Count(NamedTuple):
    """Edges lost, or gained, at one side of each node."""

    observed: Floats
    expected: Floats
    surprise: Floats
    edges: Array
    ends: Array


class Activity(NamedTuple):
    """What a timed graph says of its nodes outside the two spans. Masks are over all of them."""

    in_the_past: Array  # before the earlier period
    rest_of_earlier: Array  # in the part of the earlier period that was not compared
    rest_of_later: Array
    unfinished: bool  # the later period


def turnover_signals(
    changes: Changes, volatility: Volatility, activity: Activity | None
) -> Iterator[Signal]:
    before, after = changes.degree_before > 0, changes.degree_after > 0
    opened, closed = after & ~before, before & ~after
    if activity:
        opened &= ~activity.rest_of_earlier[changes.nodes]
        closed &= ~activity.rest_of_later[changes.nodes]
        resumed = opened & activity.in_the_past[changes.nodes]
        opened &= ~resumed
        yield from _appearance(changes, "resumed", resumed, changes.degree_after, changes.after)
    yield from _appearance(changes, "opened", opened, changes.degree_after, changes.after)
    yield from _appearance(
        changes,
        "closed",
        closed,
        changes.degree_before,
        changes.before,
        by_size_alone=bool(activity and activity.unfinished),  # the others may yet pay
    )
    staying = np.flatnonzero(before & after)
    if not len(staying):
        return
    peers = SizeGroups(np.log(changes.degree_before[staying]), smallest=100)

    def calibrated(test: str, count: Count) -> Count:
        """Real counts vary more than the binomial and the Poisson allow, and some nodes' most."""
        surprise, tempered = count.surprise[staying], np.zeros(changes.node_count)
        surprise /= np.maximum(peers.quantile(surprise, 0.9) / np.log(10), 1)
        habit = volatility.recall_and_learn(test, changes.nodes[staying], surprise)
        tempered[staying] = surprise / np.maximum(habit, 1)
        moved = changes.total(count.ends, changes.before[count.edges] + changes.after[count.edges])
        # Squared, since tiny flows tend to come and go together, as when reporting lapses.
        return count._replace(surprise=tempered * materiality(moved, changes.business) ** 2)

    # An edge that went because an account closed says nothing of the other end.
    exposed = np.flatnonzero((changes.before > 0) & after[changes.source] & after[changes.target])
    risk = _risk_of_loss(changes, exposed)
    for losing, gaining, names in (
        (changes.source, changes.target, ("black_hole", "lost_payees", "fan_in")),
        (changes.target, changes.source, ("volcano", "lost_payers", "fan_out")),
    ):
        losses = calibrated(names[1], _losses(changes, losing, exposed, risk))
        gains = calibrated(names[2], _gains(changes, gaining, staying))
        yield _reversal(_with_closures(changes, losing, losses), gains, names)


def _with_closures(changes: Changes, ends: Array, losses: Count) -> Count:
    """A reason counts every lost edge, though those to closed accounts add no surprise."""
    lost = changes.lost
    observed = changes.total(ends[lost])
    expected = losses.expected + observed - losses.observed
    return Count(observed, expected, losses.surprise, lost, ends[lost])


def _risk_of_loss(changes: Changes, exposed: Array) -> Floats:
    """Small edges come and go more than large ones."""
    if not len(exposed):
        return np.empty(0)
    lost = changes.after[exposed] == 0
    by_size = SizeGroups(np.log(changes.before[exposed]), smallest=500).mean(lost)
    return 0.9 * by_size + 0.1 * lost.mean()


def _losses(changes: Changes, ends: Array, exposed: Array, risk: Floats) -> Count:
    lost = exposed[changes.after[exposed] == 0]
    observed, expected = changes.total(ends[lost]), changes.total(ends[exposed], risk)
    surprise = binomial_surprise(observed, changes.total(ends[exposed]), expected)
    return Count(observed, expected, surprise, lost, ends[lost])


def _gains(changes: Changes, ends: Array, staying: Array) -> Count:
    observed, degree = changes.total(ends[changes.new]), changes.total(ends, changes.before > 0)
    flat, slope = _fit_line(sample(degree[staying]), sample(observed[staying]))
    expected = flat + slope * degree
    surprise = poisson_surprise(observed, expected)
    return Count(observed, expected, surprise, changes.new, ends[changes.new])


def _fit_line(degree: Floats, gained: Floats) -> tuple[float, float]:
    """Poisson regression by expectation-maximisation, with outliers cut down to size."""
    least = 0.5 / len(gained)
    flat = gained.mean() / 4 + least
    slope = 0.75 * gained.sum() / max(degree.sum(), 1)
    for _ in range(FITTING_ROUNDS):
        expected = flat + slope * degree
        excess = np.minimum(gained, 2 * expected + 3 * np.sqrt(expected) + 1) / expected
        flat = max(flat * excess.mean(), least)
        slope *= excess @ degree / max(degree.sum(), 1)
    return flat, slope


def _reversal(losses: Count, gains: Count, names: tuple[str, str, str]) -> Signal:
    """Edges lost on one side and gained on the other. `names`: both, only lost, only gained."""

    def describe(nodes: Array) -> Description:
        lost, gained = losses.surprise[nodes], gains.surprise[nodes]
        kind = np.where(np.minimum(lost, gained) > LEAST_NAMED, 0, np.where(lost > gained, 1, 2))
        kinds = np.zeros(len(losses.surprise), np.int8)
        kinds[nodes] = kind
        shown = [kinds[losses.ends] != 2, kinds[gains.ends] != 1]
        return Description(
            np.array([CODES[name] for name in names])[kind],
            [fact[nodes] for count in (losses, gains) for fact in (count.observed, count.expected)],
            np.append(losses.ends[shown[0]], gains.ends[shown[1]]),
            np.append(losses.edges[shown[0]], gains.edges[shown[1]]),
        )

    return Signal(fisher(losses.surprise, gains.surprise), describe)


def _appearance(
    changes: Changes,
    pattern: str,
    turned: Array,
    degree: Floats,
    weight: Floats,
    by_size_alone: bool = False,
) -> Iterator[Signal]:
    """How rare it is to open (or close) at all, and to do so with this much business."""
    if not turned.any():
        return
    volume = changes.total(changes.source, weight) + changes.total(changes.target, weight)
    active = degree > 0
    rarity = np.log((np.count_nonzero(active) + 1) / np.count_nonzero(turned))
    size = np.maximum(*(size_surprise(part[turned], part[active]) for part in (degree, volume)))
    score = np.zeros(changes.node_count)
    score[turned] = (0 if by_size_alone else rarity) + np.maximum(size - np.log(2), 0)

    def describe(nodes: Array) -> Description:
        # The score counts an undirected edge, or one to oneself, twice. A sentence may not.
        received = changes.directed & (changes.source != changes.target)
        flows, worth = (
            changes.total(changes.source, each) + changes.total(changes.target, each * received)
            for each in (weight > 0, weight)
        )
        typical = [quantile(part[active], 0.5) for part in (flows, worth)]
        edges = np.flatnonzero(turned[changes.source] | turned[changes.target])
        return Description(
            np.full(len(nodes), CODES[pattern]),
            [flows[nodes], worth[nodes], *typical],
            np.append(changes.source[edges], changes.target[edges]),
            np.tile(edges, 2),
        )

    yield Signal(score, describe)
