"""How much an account received or sent, in how many transfers and of what sizes."""

from functools import partial

import numpy as np

from oddnodes.core.features.flow import is_round
from oddnodes.core.graph.wording import amount, counted, percent, plural
from oddnodes.core.reasons.flow import Flow, when
from oddnodes.core.reasons.measure import (
    DULL,
    VIVID,
    Finding,
    Statement,
    average,
    cite,
    on_each_side,
)
from oddnodes.core.reasons.scene import Account


def transfers(flow: Flow, account: Account) -> Finding:
    return Finding(flow.transfers, lambda: cite(flow.told(), flow))


def degree(flow: Flow, account: Account) -> Finding:
    value = len(account.parties(flow.side))
    only = f", its only {flow.words.party}" if value == 1 else ""
    return Finding(value, lambda: cite(flow.told(by_name=False) + only, flow))


def most_with_one(flow: Flow, account: Account) -> Finding | None:
    if not len(parties := flow.parties(by=flow.count)):
        return None
    most = flow.with_parties(parties[:1])
    ending = f"its most {flow.words.preposition} one account"
    return Finding(most.transfers, lambda: cite(f"{most.told()}, {ending}", most))


def per_party(flow: Flow, account: Account) -> Finding | None:
    if not len(named := flow.named()):
        return None
    value = named.transfers / len(account.parties(flow.side))
    ending = f"{counted(value, 'transfer')} for each {flow.words.party}"
    return Finding(value, lambda: cite(f"{named.told(by_name=False)}, {ending}", named))


def total(flow: Flow, account: Account) -> Finding:
    return Finding(flow.total, lambda: cite(flow.told(lead="a total of "), flow))


def mean(flow: Flow, account: Account) -> Finding | None:
    if not flow.transfers:
        return None
    value = flow.total / flow.transfers
    return Finding(value, lambda: _of_all(flow, f"{amount(average(value))} on average"))


def median(flow: Flow, account: Account) -> Finding:
    rising = np.sort(flow.amount)
    value = float(rising[(len(flow) - 1) // 2] / 2 + rising[len(flow) // 2] / 2)
    return Finding(
        value, lambda: _of_all(flow, f"with a middle {_item(flow)} of {amount(average(value))}")
    )


def spread(flow: Flow, account: Account) -> Finding | None:
    if (centre := flow.amount.sum() / len(flow)) <= 0:
        return None
    value = np.sqrt(np.square(flow.amount / centre - 1).sum() / len(flow))
    return Finding(float(value) if value > 1e-12 else 0.0, lambda: _from_least_to_most(flow))


def smallest_against_largest(flow: Flow, account: Account) -> Finding | None:
    if (largest := flow.amount.max()) <= 0:
        return None
    return Finding(float(flow.amount.min() / largest), lambda: _from_least_to_most(flow))


def extreme(word: str, flow: Flow, account: Account) -> Finding:
    value = float(flow.amount.max() if word == "largest" else flow.amount.min())

    def tell() -> Statement:
        rows = flow[flow.amount == value]
        rank = "only" if len(flow) == 1 else word
        times = f", one of {len(rows):,} of that amount" if len(rows) > 1 else ""
        return cite(f"{rows.latest().told()}, its {rank} {_item(flow)}{times}", rows)

    return Finding(value, tell)


def different_amounts(flow: Flow, account: Account) -> Finding:
    value = len(np.unique(flow.amount))
    ending = f"in {value:,} different amounts" if value > 1 else "always the same amount"
    return Finding(value, lambda: _of_all(flow, ending))


def repeated(flow: Flow, account: Account) -> Finding | None:
    _, place, times = np.unique(flow.amount, return_inverse=True, return_counts=True)
    return _share(flow, flow[times[place] > 1], "an amount that recurs")


def round_amounts(flow: Flow, account: Account) -> Finding | None:
    return _share(flow, flow[is_round(np.abs(flow.amount)) > 0], "a round amount")


def top_share(flow: Flow, account: Account) -> Finding | None:
    if flow.total <= 0 or not len(parties := flow.parties()):
        return None
    top = flow.with_parties(parties[:1])
    value = top.total / flow.total
    ending = f"of all that it {flow.words.verb}"
    return Finding(value, lambda: cite(f"{top.told()}, {percent(value)} {ending}", top))


def _item(flow: Flow) -> str:
    """A row that stands for several transfers does not give the size of any of them."""
    return flow.words.item if (flow.count == 1).all() else "row"


def _of_all(flow: Flow, ending: str) -> Statement:
    if flow.transfers == 1:
        ending = f"its only {flow.words.item}"
    return cite(f"{flow.told()}, {ending}", flow)


def _from_least_to_most(flow: Flow) -> Statement:
    least, most = (
        flow[flow.amount == size].latest() for size in (flow.amount.min(), flow.amount.max())
    )
    if least.total == most.total:
        return _of_all(flow, "always the same amount")
    small, large = (f"{row.size()} {row.who()}{when(row)}" for row in (least, most))
    text = f"{flow.words.verb} as little as {small} and as much as {large}"
    return cite(f"{text}, among {counted(len(flow), _item(flow))}", least, most)


def _share(flow: Flow, chosen: Flow, kind: str) -> Finding | None:
    if not flow.transfers:
        return None
    value = chosen.transfers / flow.transfers

    def tell() -> Statement:
        if not len(chosen):
            return cite(f"{flow.told()}, never {kind}", flow)
        sizes, times = np.unique(chosen.amount, return_counts=True)
        commonest = amount(sizes[::-1][times[::-1].argmax()])
        example = f", each {kind} such as {commonest}" if len(chosen) > 1 else f", {kind}"
        share = f"{percent(value)} of its {plural(flow.words.item)}"
        return cite(f"{chosen.told()}{example}: {share}", chosen)

    return Finding(value, tell)


_sizes = partial(on_each_side, topic="amounts", needs="amount")
_dull = partial(_sizes, clarity=DULL)

MEASURES = [
    *on_each_side("{side}_degree", degree, "party", "pace", clarity=VIVID),
    *on_each_side("{side}_transfers", transfers, "transfer", "pace"),
    *on_each_side("{side}_most_with_one", most_with_one, "transfer", "repeats", clarity=VIVID),
    *on_each_side("{side}_per_party", per_party, "transfer", "repeats"),
    *_sizes("{side}_total", total, "amount", clarity=2),
    *_sizes("{side}_mean", mean, "amount"),
    *_sizes("{side}_median", median, "amount"),
    *_sizes("{side}_smallest", partial(extreme, "smallest"), "amount"),
    *_sizes("{side}_largest", partial(extreme, "largest"), "amount", clarity=2, grows=True),
    *_sizes("{side}_repeated", repeated, "share"),
    *_sizes("{side}_round", round_amounts, "share", risk=1),
    *_sizes("{side}_top_share", top_share, "share"),
    *_dull("{side}_amounts", different_amounts, "different amount"),
    *_dull("{side}_spread", spread, "ratio", than=("more uneven", "more even")),
    *_dull("{side}_range", smallest_against_largest, "share", than=("more even", "more uneven")),
]
