"""Time-ordered paths, found without a search.

Each account keeps a few accounts whose money may have reached it: the latest and largest. A
transfer hands its source's on to its target. It closes a cycle if the target is among them, and it
completes a scatter-gather if the target already has one of them by another way.
"""

import math

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.timeline.state import UPSTREAM, Record
from oddnodes.core.features.typologies import FOLLOWED_FOR_DAYS, MOST_HOPS

OUTLASTS_DAYS = 10  # an entry outlasts one with e times less money by this many days
HOP_COST = 0.25


@kernel
def follow(
    out: Record,
    before: Record,
    after: Record,
    source: int,
    target: int,
    log_amount: float,
    now: float,
    passes_through: bool,
) -> None:
    """Hand the source's trail, `before`, on to the target's, and describe what that closes."""
    for entry in range(UPSTREAM + 1):
        if entry == UPSTREAM:
            account, hops, time, least = source, 1, now, log_amount
        else:
            account, hops = int(before.account[entry]), before.hops[entry] + 1
            time, least = before.time[entry], min(before.log_amount[entry], log_amount)
            if account == 0 or now - time > FOLLOWED_FOR_DAYS:
                continue
            if account == target:
                out.cycle_length = hops
                out.cycle_age = now - time
                out.cycle_ratio = math.exp(log_amount - before.log_amount[entry])
                continue
            if not passes_through or hops > MOST_HOPS:
                continue

        place, lowest, paths = 0, after.priority[0], 1
        for other in range(UPSTREAM):
            priority = np.float32(-1) if after.account[other] == account else after.priority[other]
            place = other if priority < lowest else place
            lowest = min(lowest, priority)
        priority = np.float32(100 + least + time * (1 / OUTLASTS_DAYS) - HOP_COST * hops)
        if lowest < 0 and now - after.time[place] <= FOLLOWED_FOR_DAYS and hops > 1:
            out.shared_payers += 1
            if after.hops[place] > 1:
                paths = min(after.paths[place] + 1, 255)
                out.converging_paths = max(out.converging_paths, paths)
        if priority > lowest:
            after.account[place], after.priority[place] = account, priority
            after.time[place], after.log_amount[place] = time, least
            after.hops[place], after.paths[place] = hops, paths
