"""Laundering schemes, planted among a graph's own accounts with amounts like its own."""

from collections.abc import Callable

import numpy as np

from oddnodes.core.experiments.draft import REDRAWS, Draft, shortage
from oddnodes.core.experiments.options import PerturbationOptions
from oddnodes.core.types import Array

THRESHOLD_QUANTILE = 0.95


def plant_typologies(draft: Draft, options: PerturbationOptions) -> None:
    """Every account of a scheme gets the scheme's type."""
    large = np.quantile(draft.base.amount[draft.base.amount > 0], THRESHOLD_QUANTILE)
    threshold = options.structuring_threshold or float(10 ** np.ceil(np.log10(large)))
    planters: dict[str, Callable[[Draft, int, int], Array | None]] = {
        "fan_in": _fan_in,
        "fan_out": _fan_out,
        "cycle": _cycle,
        "scatter_gather": _scatter_gather,
        "structuring": lambda draft, first, size: _structuring(draft, first, size, threshold),
    }
    for name, plant in planters.items():
        schemes = getattr(options, name)
        for _ in range(schemes.count):
            attempts = (plant(draft, first, schemes.size) for first in draft.pick(REDRAWS))
            members = next((found for found in attempts if found is not None), None)
            if members is None:
                raise shortage(name, "unused accounts that do not yet deal with each other")
            draft.mark(members, name)


# Each planter returns the scheme's accounts, or None, having changed nothing, if it has no room.


def _fan_in(draft: Draft, hub: int, size: int) -> Array | None:
    payers = draft.pick(size, payee=hub)
    if len(payers) < size:
        return None
    draft.add(payers, hub, draft.draw_weights(size), draft.draw_times(size))
    return np.append(payers, hub)


def _fan_out(draft: Draft, hub: int, size: int) -> Array | None:
    payees = draft.pick(size, payer=hub)
    if len(payees) < size:
        return None
    draft.add(hub, payees, draft.draw_weights(size), draft.draw_times(size))
    return np.append(payees, hub)


def _cycle(draft: Draft, first: int, size: int) -> Array | None:
    ring = [first]
    while len(ring) < size:
        closes = first if len(ring) == size - 1 else None
        offered = draft.pick(len(ring) + 1, payer=ring[-1], payee=closes).tolist()
        unused = [node for node in offered if node not in ring]
        if not unused:
            return None
        ring.append(unused[0])
    amounts = draft.draw_weights(1) * np.cumprod(draft.less_fees(size))
    draft.add(ring, np.roll(ring, -1), amounts, draft.draw_times(size))
    return np.array(ring)


def _scatter_gather(draft: Draft, origin: int, size: int) -> Array | None:
    collector = draft.pick(1, payer=origin)
    mules = draft.pick(size, payer=origin, payee=collector[0]) if len(collector) else collector
    if len(mules) < size:
        return None
    route_through(draft, origin, mules, collector[0], draft.draw_weights(size))
    return np.concatenate([[origin], mules, collector])


def _structuring(draft: Draft, payer: int, size: int, threshold: float) -> Array | None:
    payee = draft.pick(1, payer=payer)
    if not len(payee):
        return None
    draft.add(payer, payee, threshold * draft.rng.uniform(0.9, 0.999, size), draft.draw_times(size))
    return np.append(payee, payer)


def route_through(
    draft: Draft, source: int, mules: Array, target: int, sent: Array, passed: Array | None = None
) -> None:
    """`source` pays each mule, and then each mule pays `target`: by default the same less a fee."""
    passed = sent * draft.less_fees(len(mules)) if passed is None else passed
    earlier, later = np.split(draft.draw_times(2 * len(mules)), 2)
    draft.add(source, mules, sent, earlier)
    draft.add(mules, target, passed, later)
