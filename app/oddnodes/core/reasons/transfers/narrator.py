"""From the topics that raise a transfer's score to its reasons."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.codes import FEATURE
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.transfers import context, habits, typologies
from oddnodes.core.reasons.transfers.ledger import Ledger
from oddnodes.core.reasons.transfers.subject import OWN_SIDE, End, Finding, Subject

MOST_REASONS = 5
MOST_CITED = 20
_ROUTES = ("cycle", "scatter_gather")
_SAME_MONEY = 0.5  # a route's least amount, as a share of its largest

Finder = Callable[[Subject], Finding | None]

FINDERS: dict[str, Finder] = {
    "structuring": typologies.structuring,
    "pass_through": typologies.pass_through,
    "cycle": typologies.cycle,
    "scatter_gather": typologies.scatter_gather,
    "amount": habits.large_amount,
    "pair": habits.pair,
    "time_of_day": context.time_of_day,
    "attributes": context.attributes,
    **{
        f"{end}_{find.__name__}": partial(find, end=end)
        for end in OWN_SIDE
        for find in (habits.dormancy, context.earlier_alerts, context.known_illicit)
    },
    **{
        f"{end}_{side}_{find.__name__}": partial(find, end=end, side=side)
        for end in OWN_SIDE
        for side in OWN_SIDE.values()
        for find in (habits.flow, habits.new_counterparties, habits.similar_amounts)
    },
}
_FEATURE_PREFIXES: dict[str, End] = {f"{end}_{FEATURE}": end for end in OWN_SIDE}


def reasons_of(
    ledger: Ledger, number: int, topics: Iterable[tuple[str, float]], viewer: int = NO_NODE
) -> list[Reason]:
    """`topics` are codes with their contributions, largest first.

    A topic gives a reason if it raises the score and the transfers show something to tell. Failing
    any, the transfer itself is the reason. The account `viewer` is not its own counterparty.
    """
    subject, contributions = Subject(ledger, number), dict(topics)
    reasons = [
        _reason(ledger, code, contributions.get(code, 0.0), finding, viewer)
        for code, finding in _routes(subject).items()
    ]
    told = {reason.code for reason in reasons}
    for code, contribution in contributions.items():
        if contribution <= 0 or len(reasons) == MOST_REASONS:
            break
        if code not in told and (finding := _finder(code, viewer)(subject)):
            reasons.append(_reason(ledger, code, contribution, finding, viewer))
    reasons.sort(key=lambda reason: -reason.contribution)
    plain = contributions.get("amount", 0.0)
    return reasons or [_reason(ledger, "amount", plain, habits.amount(subject), viewer)]


def _routes(subject: Subject) -> dict[str, Finding]:
    """Trees often know a cycle by its hops alone, yet an analyst must hear of it."""
    if not subject.row.score.item() >= subject.ledger.conventions.threshold:
        return {}
    return {
        code: found
        for code in _ROUTES
        if (found := FINDERS[code](subject))
        and found.behind.amount.min() >= _SAME_MONEY * found.behind.amount.max()
    }


def _finder(code: str, viewer: int) -> Finder:
    if code == "web":  # of an account, and of no one transfer
        return partial(typologies.web, account=viewer)
    for prefix, end in _FEATURE_PREFIXES.items():
        if code.startswith(prefix):
            return partial(context.feature, end=end, name=code.removeprefix(prefix))
    return FINDERS[code]


def _reason(ledger: Ledger, code: str, share: float, finding: Finding, viewer: int) -> Reason:
    cited = finding.behind[-MOST_CITED:]
    ends = dict.fromkeys(np.column_stack([cited.source, cited.target]).ravel().tolist())
    return Reason(
        code=code,
        text=finding.text,
        contribution=share,
        value=finding.value,
        typical=finding.typical,
        counterparties=[ledger.name(end) for end in ends if end not in (NO_NODE, viewer)],
        transfers=[ledger.transfer_id(number) for number in cited.number.tolist()],
    )
