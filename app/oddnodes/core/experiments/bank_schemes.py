"""The laundering in the invented bank."""

from itertools import pairwise

import numpy as np

from oddnodes.core.experiments.bank_life import Town
from oddnodes.core.graph.transfers import NO_NODE

PATTERNS = (
    "structuring",
    "pass-through",
    "fan-in",
    "fan-out",
    "gather-scatter",
    "scatter-gather",
    "cycle",
    "chain",
    "dormant account",
)


def launder(town: Town, pattern: str) -> None:
    random = town.random
    start = random.uniform(0.08, 0.92) * town.days
    length = min(random.uniform(2, 21), town.days / 6)
    members = random.permutation(town.people[town.joined <= start])
    width = int(random.integers(4, 10))
    hub, far, others = members[0], members[1], members[2 : 2 + width]
    days = start + np.sort(random.uniform(0, length, width))
    soon = days + random.uniform(0.05, 2.5, width)
    amounts = town.typed(random.lognormal(random.uniform(6.5, 8.7), 0.35, width))
    passed = town.typed(amounts * random.uniform(0.88, 1, width))

    match pattern:
        case "structuring":
            deposits = town.typed(random.uniform(8600, 9990, width))
            town.pay(NO_NODE, hub, deposits, days, "cash")
            town.pay(hub, far, town.typed(deposits.sum() * random.uniform(0.6, 1)), soon.max())
        case "pass-through":
            town.pay(random.choice(others[:3], width), hub, amounts, days)
            town.pay(hub, far, passed, soon)
        case "fan-in":
            town.pay(others, hub, amounts, days)
            town.pay(hub, NO_NODE, town.typed(passed[::2]), soon[::2], "cash")
        case "fan-out":
            town.pay(far, hub, town.typed(amounts.sum()), start)
            town.pay(hub, others, passed, days)
        case "gather-scatter":
            town.pay(others, hub, amounts, days)
            shares = town.typed(passed.sum() * random.dirichlet([8] * 4))
            town.pay(hub, members[-4:], shares, days[-1] + random.uniform(0.1, 4, 4))
        case "scatter-gather":
            town.pay(hub, others, amounts, days)
            town.pay(others, far, passed, soon)
        case "cycle" | "chain":
            route = [hub, *others[: width // 2 + 1], hub if pattern == "cycle" else far]
            source, target = np.array(list(pairwise(route))).T
            left = 2 * amounts[0] * random.uniform(0.93, 1, len(source)).cumprod()
            day = start + random.exponential(length / len(source), len(source)).cumsum()
            town.pay(source, target, town.typed(left), day)
        case _:
            sleeper = members[town.idle[members].argmax()]
            town.pay(far, sleeper, town.typed(amounts[:2] * 3), days[:2])
            town.pay(sleeper, others[:3], town.typed(passed[:2].sum() * np.ones(3)), soon[1:4])
