"""New routes for money: around a lost edge, through mules, or along a chain."""

from collections.abc import Iterator

import numpy as np

from oddnodes.core.change.patterns import CODES
from oddnodes.core.change.signals.signal import Description, Signal, strongest
from oddnodes.core.change.signals.tails import (
    binomial_surprise,
    fisher,
    materiality,
    poisson_surprise,
)
from oddnodes.core.change.signals.two_hops import TwoHops, two_hops
from oddnodes.core.change.snapshots import Changes
from oddnodes.core.types import Array, Floats

# Until the graph shows otherwise, this share of paths passes an amount on by chance.
PRIOR_PASSING, PRIOR_PATHS = 0.02, 200
COMMON_PASSING = 0.25  # above this share amounts are too alike, or absent, to tell anything
PRIOR_BRIDGES = 5
LONE_PATH_DISCOUNT = CHAIN_DISCOUNT = 2.0  # both are common in honest business
CHAIN_REACH = 3  # links followed each way


def route_signals(changes: Changes) -> Iterator[Signal]:
    paths = two_hops(changes)
    passing = np.flatnonzero(paths.passes)
    # Routes that pass in parallel are what is looked for, so they count once towards chance.
    by_chance = (1 / paths.passing_siblings[passing]).sum()
    chance = (by_chance + PRIOR_PASSING * PRIOR_PATHS) / (paths.through.sum() + PRIOR_PATHS)
    passed_on = np.zeros(len(paths.first))  # the binomial tail of a route's paths that pass
    if len(passing) and chance < COMMON_PASSING and np.ptp(changes.after[changes.after > 0]):
        parallel = passing[paths.passing_siblings[passing] > 1]
        count, trials = paths.passing_siblings[parallel], paths.siblings[parallel]
        passed_on[parallel] = binomial_surprise(count, trials, trials * chance)
        yield _pass_through(changes, paths, parallel[paths.bridged[parallel] < 0], passed_on)
        yield _relay(changes, paths.first[passing], paths.second[passing], chance)
    if (paths.bridged >= 0).any():
        yield _rerouting(changes, paths, passed_on)


def _rerouting(changes: Changes, paths: TwoHops, passed_on: Floats) -> Signal:
    """The Poisson tail of the paths around a lost edge, were new edges to pair off at random."""
    lost, new = changes.lost, changes.new
    paying, paid = changes.total(changes.source[new]), changes.total(changes.target[new])
    rate = paths.through.sum() / len(new) ** 2
    expected = paying[changes.source[lost]] * paid[changes.target[lost]] * rate
    bridging = np.flatnonzero(paths.bridged >= 0)
    # In a clustered graph, neighbours' neighbours meet more often than that.
    bridged = (1 / paths.siblings[bridging]).sum()
    clustering = max(1, (bridged + PRIOR_BRIDGES) / (-np.expm1(-expected).sum() + PRIOR_BRIDGES))
    expected = expected[np.searchsorted(lost, paths.bridged[bridging])] * clustering
    count = paths.siblings[bridging]
    tests = (
        changes.total(changes.source[lost]),
        paths.through,
        changes.total(changes.target[lost]),
    )
    roles = ("indirect_source", "intermediary", "indirect_target")
    surprise = poisson_surprise(count, expected) - (count == 1) * LONE_PATH_DISCOUNT
    surprise = np.maximum(surprise, fisher(np.maximum(surprise, 0), passed_on[bridging]))
    return _credit(changes, paths, bridging, surprise, count, tests, roles)


def _pass_through(changes: Changes, paths: TwoHops, passing: Array, passed_on: Floats) -> Signal:
    """Parallel paths that pass the amount on, between two ends that had no edge to replace."""
    count, surprise = paths.passing_siblings[passing], passed_on[passing]
    new = changes.new
    tests = (changes.total(changes.source[new]), paths.through, changes.total(changes.target[new]))
    roles = ("scatter", "pass_through", "gather")
    return _credit(changes, paths, passing, surprise, count, tests, roles)


def _credit(
    changes: Changes,
    paths: TwoHops,
    chosen: Array,
    surprise: Floats,
    count: Array,
    tests: tuple[Floats, ...],
    roles: tuple[str, ...],
) -> Signal:
    """Give each chosen path's surprise to its three nodes, less the log of their chances at it."""
    first, second = paths.first[chosen], paths.second[chosen]
    members = (changes.source[first], changes.target[first], changes.target[second])
    scores = [surprise - np.log(tried[role]) for tried, role in zip(tests, members, strict=True)]
    # Parallel paths tell at any size; a lone one must matter to the node.
    for credit, member in zip(scores, members, strict=True):
        credit *= np.where(
            count > 1, 1, materiality(changes.after[first], changes.business[member])
        )
    score, best = strongest(changes.node_count, np.concatenate(members), np.concatenate(scores))

    def describe(nodes: Array) -> Description:
        role, path = np.divmod(best[nodes], max(len(chosen), 1))
        route = members[0].astype(np.int64) << 32 | members[2]
        route_of = np.full(changes.node_count, -1)
        route_of[nodes] = route[path]
        bridged = paths.bridged[chosen[path]]
        owners, edges = [nodes[bridged >= 0]], [bridged[bridged >= 0]]
        for member in members:
            own = route_of[member] == route
            owners += [member[own]] * 2
            edges += [first[own], second[own]]
        pattern = np.array([CODES[name] for name in roles])[role]
        owner, edge = np.concatenate(owners), np.concatenate(edges)
        return Description(pattern, [count[path]], owner, edge, bridged)

    return Signal(score, describe)


def _relay(changes: Changes, first: Array, second: Array, chance: float) -> Signal:
    """Chains, and so cycles, in which each new edge passes on the amount of the one before."""
    middle, new = changes.target[first], changes.new
    choices = np.maximum(changes.total(changes.source[new]), changes.total(changes.target[new]))
    link = -np.log(chance * choices[middle])
    edges, numbers = np.unique(np.append(first, second), return_inverse=True)
    earlier, later = np.split(numbers, 2)
    onward = np.zeros(len(link))
    for near, far in ((earlier, later), (later, earlier)):
        gained = np.zeros(len(link))
        for _ in range(CHAIN_REACH):
            gained = strongest(len(edges), far, link + gained)[0][near]
        onward += gained
    # One link alone is a coincidence that many accounts have.
    surprise = np.where(onward > 0, link + onward - np.log(choices[middle]) - CHAIN_DISCOUNT, 0)
    members = np.concatenate([changes.source[first], middle, changes.target[second]])
    weight = materiality(np.tile(changes.after[first], 3), changes.business[members])
    score, best = strongest(changes.node_count, members, np.tile(surprise, 3) * weight)

    def describe(nodes: Array) -> Description:
        path = best[nodes] % len(link)
        pattern = np.full(len(nodes), CODES["relay"])
        return Description(pattern, [], np.tile(nodes, 2), np.append(first[path], second[path]))

    return Signal(score, describe)
