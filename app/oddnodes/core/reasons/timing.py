"""When an account received or sent money. Each flow here is in order of time."""

from functools import partial
from math import nan

import numpy as np

from oddnodes.core.features.timing import WAVE
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.flow import Flow
from oddnodes.core.reasons.measure import DULL, VIVID, Finding, Statement, cite, on_each_side
from oddnodes.core.reasons.scene import Account
from oddnodes.core.types import Array


def span(flow: Flow, account: Account) -> Finding:
    value = float(flow.time[-1] - flow.time[0])
    if len(flow) == 1:
        return _only(flow, value)
    ending = f"over {account.duration(value)}" if value else "all at the same recorded time"
    return Finding(value, lambda: cite(f"{flow.told()}, {ending}", flow))


def mean_gap(flow: Flow, account: Account) -> Finding:
    if len(flow) == 1:
        return _only(flow)
    value = float(flow.time[-1] - flow.time[0]) / (len(flow) - 1)
    return Finding(value, lambda: cite(f"{flow.told()}, {_apart(account, value)} on average", flow))


def shortest_gap(flow: Flow, account: Account) -> Finding:
    if len(flow) == 1:
        return _only(flow)
    gaps = np.diff(flow.time)
    first = _last_of_largest(-gaps)
    value, two = float(gaps[first]), flow[first : first + 2]
    return Finding(value, lambda: cite(f"{two.told()}, {_apart(account, value)}", two))


def irregularity(flow: Flow, account: Account) -> Finding | None:
    gaps = np.diff(flow.time)
    if len(gaps) < 2 or not gaps.any():
        return None

    def tell() -> Statement:
        shortest, longest = account.duration(gaps.min()), account.duration(gaps.max())
        pauses = shortest if shortest == longest else f"{shortest} to {longest}"
        return cite(f"{flow.told()}, with pauses of {pauses}", flow)

    return Finding(float(gaps.std() / gaps.mean()), tell)


def burst(flow: Flow, account: Account) -> Finding:
    window = account.setting.window
    first = flow.time.searchsorted(flow.time - window)
    so_far = np.append(0, flow.count.cumsum())
    last = _last_of_largest(so_far[1:] - so_far[first])
    rows = flow[first[last] : last + 1]
    ending = f"its most within {account.duration(window)}"
    return Finding(rows.transfers, lambda: cite(f"{rows.told()}, {ending}", rows))


def fan(windows: int, flow: Flow, account: Account) -> Finding | None:
    """A row stands for its counterparty until the window has passed it, or until their next row."""
    if not len(flow := flow.named()):
        return None
    window = windows * account.setting.window
    first = flow.time.searchsorted(flow.time - window)
    ends = first.searchsorted(np.arange(len(flow)), "right")
    earlier, later = _successive(flow)
    ends[earlier] = np.minimum(ends[earlier], later)
    parties = np.arange(1, len(flow) + 1) - np.bincount(ends, minlength=len(flow) + 1).cumsum()[:-1]
    last = _last_of_largest(parties)
    rows = flow[first[last] : last + 1]
    ending = f"its most within {account.duration(window)}"
    return Finding(int(parties[last]), lambda: cite(f"{rows.told(by_name=False)}, {ending}", rows))


def quick_repeats(flow: Flow, account: Account) -> Finding:
    earlier, later = _successive(flow)
    quick = flow.time[later] - flow.time[earlier] <= account.setting.window
    repeats = flow[later[quick]]

    def tell() -> Statement:
        window, (verb, preposition, _, _) = account.duration(account.setting.window), flow.words
        if not len(repeats):
            return cite(f"never {verb} {preposition} one account twice within {window}")
        ending = f"within {window} of an earlier transfer {preposition} the same account"
        each = "each " if len(repeats) > 1 else ""
        rows = flow[np.union1d(earlier[quick], later[quick])]
        return cite(f"{repeats.told()}, {each}{ending}", rows)

    return Finding(repeats.transfers, tell)


def _successive(flow: Flow) -> tuple[Array, Array]:
    """Each row beside the next one with the same counterparty."""
    order = flow.party.argsort(kind="stable")
    party = flow.party[order]
    same = (party[1:] == party[:-1]) & (party[1:] != NO_NODE)
    return order[:-1][same], order[1:][same]


def _last_of_largest(values: Array) -> int:
    """Of equal records, the latest is the one to look at."""
    return len(values) - 1 - int(values[::-1].argmax())


def _only(flow: Flow, value: float = nan) -> Finding:
    return Finding(value, lambda: cite(f"{flow.told()}, and at no other time", flow))


def _apart(account: Account, gap: float) -> str:
    return f"{account.duration(gap)} apart" if gap else "at the same recorded time"


_pace = partial(on_each_side, topic="pace", needs="time")
_record = partial(_pace, risk=1, clarity=VIVID, grows=True)

_REGULARITY = "less regular", "more regular"

MEASURES = [
    *_pace("{side}_span", span, "duration"),
    *_pace("{side}_gap", mean_gap, "duration"),
    *_pace("{side}_shortest_gap", shortest_gap, "duration", risk=-1),
    *_pace("{side}_irregularity", irregularity, "ratio", than=_REGULARITY, clarity=DULL),
    *_pace("{side}_quick_repeats", quick_repeats, "quick repeat", topic="repeats", risk=1),
    *_record("{side}_burst", burst, "transfer"),
    *_record("fan_{side}", partial(fan, 1), "party"),
    *_record("slow_fan_{side}", partial(fan, WAVE), "party"),
]
