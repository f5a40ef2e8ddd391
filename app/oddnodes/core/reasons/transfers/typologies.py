"""Structuring, passing money on, cycles and scatter-gather around one transfer."""

from collections import defaultdict

import numpy as np

from oddnodes.core.features.typologies import (
    BRIEF_UP_TO,
    FOLLOWED_FOR_DAYS,
    JUST_UNDER,
    MOST_HOPS,
    RELAYED_FROM,
    RELAYED_UP_TO,
    WEB_DAYS,
    limit_above,
)
from oddnodes.core.graph import wording
from oddnodes.core.graph.netting import pair_keys
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.reasons.transfers.ledger import Statement
from oddnodes.core.reasons.transfers.subject import (
    OWN_SIDE,
    End,
    Finding,
    Subject,
    count_or_none,
    others,
)

MOST_FOLLOWED = 60  # receipts, in one search


def structuring(subject: Subject) -> Finding | None:
    """At the end for which such amounts are the larger share of its transfers, so no cash desk."""
    limit = limit_above(subject.amount, sorted(subject.ledger.conventions.limits))
    if limit is None:
        return None

    def run_at(end: End) -> tuple[float, End, Statement]:
        rows = subject.past(subject.account(end), OWN_SIDE[end])
        near = rows[(JUST_UNDER * limit <= rows.amount) & (rows.amount < limit)]
        count = len(subject.recent(near))
        return (count > 1) * count / max(len(subject.recent(rows)), 1), end, near

    strength, end, near = max(run_at("target"), run_at("source"), key=lambda run: run[0])
    if not strength:
        return None
    run, side = subject.recent(near), OWN_SIDE[end]
    earlier = subject.usual(near, run.time[0]).transfers
    noun = "transfer"
    if (others(run, side) == NO_NODE).all():
        noun = "deposit" if side == "received" else "withdrawal"
    sizes = " to ".join(dict.fromkeys(map(wording.amount, (run.amount.min(), run.amount.max()))))
    text = (
        f"{subject.ledger.name(subject.account(end))} {'made' if noun == 'withdrawal' else side} "
        f"{wording.counted(run.transfers, noun)} of {sizes}, each just under "
        f"{wording.amount(limit)} and {wording.amount(run.total)} in all, {subject.when(run)}; "
        f"it had {count_or_none(earlier)} like them {subject.before(run.time[0])}"
    )
    return Finding(text, run, run.transfers, earlier)


def pass_through(subject: Subject) -> Finding | None:
    """The receipt that the transfer repeats, or else the source's week in and out."""
    received = subject.recent(subject.past(subject.source, "received"))
    received = received[(received.number != subject.number) & (received.amount > 0)]
    share = subject.amount / received.amount
    matching = np.flatnonzero((share >= RELAYED_FROM) & (share <= RELAYED_UP_TO))
    if len(matching):
        waited = subject.time - received.time[matching]
        best = matching[np.argmin((abs(1 - share[matching]) + 0.02) * (waited + subject.day / 2))]
        receipt = received[best : best + 1]
        wait = subject.time - receipt.time.item()
        later = f"{wording.duration(wait, subject.unit)} later" if wait else "then"
        text = (
            f"{subject.described(receipt)}; {later}, {subject.described()}, "
            f"{wording.percent(share[best])} of it"
        )
        return Finding(text, receipt + subject.row, float(share[best]))
    week = subject.recent(received, days=7)
    if not len(week):
        return None
    sent = subject.past(subject.source, "sent").during(week.time[0])
    if not 0.5 <= sent.total / week.total <= 1.5:
        return None
    text = (
        f"{subject.ledger.name(subject.source)} received {wording.amount(week.total)} in "
        f"{wording.counted(week.transfers, 'transfer')} {subject.when(week)}, and sent "
        f"{wording.amount(sent.total)} in {wording.counted(sent.transfers, 'transfer')} "
        f"{subject.when(sent)}"
    )
    return Finding(text, week + sent, sent.total / week.total)


def cycle(subject: Subject) -> Finding | None:
    """A path in time order from the target to the source, found backwards by like amounts."""
    if NO_NODE in (subject.source, subject.target) or subject.source == subject.target:
        return None
    paths, seen = [(0.0, subject.row)], {subject.source}
    for _ in range(MOST_FOLLOWED):
        if not paths:
            break
        paths.sort(key=lambda entry: -entry[0])
        cost, path = paths.pop()
        receipts = _receipts_before(subject, path)
        if len(closing := receipts[receipts.source == subject.target]):
            ring = closing[-1:] + path
            names = " to ".join(map(subject.ledger.name, [*ring.source.tolist(), subject.target]))
            text = f"money went round from {names} {subject.when(ring)}"
            if not np.isnan(ring.amount[[0, -1]]).any():
                left, returned = map(wording.amount, ring.amount[[0, -1]])
                text += f": {left} left, and {returned} came back"
            return Finding(text, ring, len(ring))
        with np.errstate(divide="ignore", invalid="ignore"):
            gaps = np.nan_to_num(np.abs(np.log(receipts.amount / path.amount[0])), posinf=99)
        for row in np.argsort(gaps)[: 3 if len(path) < MOST_HOPS - 1 else 0].tolist():
            if (payer := receipts.source.item(row)) not in seen:
                seen.add(payer)
                paths.append((cost + 0.1 + gaps[row], receipts[row : row + 1] + path))
    return None


def scatter_gather(subject: Subject) -> Finding | None:
    """An account that paid the source and others, who each then paid the target."""
    if NO_NODE in (subject.source, subject.target):
        return None
    gathered = subject.recent(subject.past(subject.target, "received"), FOLLOWED_FOR_DAYS)
    gathered = gathered[gathered.source != NO_NODE][-MOST_FOLLOWED:]
    origins = np.setdiff1d(_receipts_before(subject, subject.row).source, subject.target)
    routes: dict[int, dict[int, Statement]] = defaultdict(dict)  # by origin, then by mule
    for row in range(len(gathered)):
        leg = gathered[row : row + 1]
        receipts = _receipts_before(subject, leg)
        receipts = receipts[np.isin(receipts.source, origins)][-MOST_FOLLOWED:]
        for origin, last in {
            payer: at for at, payer in enumerate(receipts.source.tolist())
        }.items():
            routes[origin][leg.source.item()] = receipts[last : last + 1] + leg
    origin, by_mule = max(routes.items(), key=lambda item: len(item[1]), default=(NO_NODE, {}))
    if len(by_mule) < 2:
        return None
    first, *rest = by_mule.values()
    legs = sum(rest, first)
    text = (
        f"{subject.ledger.name(origin)} paid {subject.names(np.array(list(by_mule)))}, who each "
        f"then paid {subject.ledger.name(subject.target)}, {subject.when(legs)}"
    )
    return Finding(text, legs, len(by_mule))


def web(subject: Subject, account: int) -> Finding | None:
    """Another account with the same counterparties, around the transfer's time and after it too."""
    ledger, reach = subject.ledger, WEB_DAYS * subject.day

    def dealings(one: int) -> dict[int, Statement]:
        """Its best-scoring transfer with each of its likeliest counterparties, but regulars."""
        rows = ledger.statement(one)
        pairs = pair_keys(rows.source, rows.target, directed=True)
        _, pair, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        rows = rows[sizes[pair] <= BRIEF_UP_TO].during(subject.time - reach, subject.time + reach)
        other = np.where(rows.source == one, rows.target, rows.source)
        best = np.argsort(rows.score)[-MOST_FOLLOWED // 3 :].tolist()
        return {other.item(at): rows[at : at + 1] for at in best if other[at] not in (NO_NODE, one)}

    shared: dict[int, dict[int, Statement]] = defaultdict(dict)  # by twin, then by counterparty
    for counterparty, near in dealings(account).items():
        for twin, far in dealings(counterparty).items():
            shared[twin][counterparty] = near + far
    shared.pop(account, None)
    # By each route's weaker leg, since a shop shares counterparties with everyone.
    strength = {
        twin: sum(route.score.min() for route in routes.values())
        for twin, routes in shared.items()
        if len(routes) >= 2
    }
    if not strength:
        return None
    twin = max(strength, key=strength.__getitem__)
    by_counterparty = shared[twin]
    first, *rest = by_counterparty.values()
    legs, names = sum(rest, first), subject.names(np.sort(list(by_counterparty)))
    text = f"{ledger.name(account)} and {ledger.name(twin)} both dealt with {names} "
    return Finding(text + subject.when(legs), legs, len(by_counterparty))


def _receipts_before(subject: Subject, path: Statement) -> Statement:
    """What the path's first payer had from other accounts before it paid."""
    payer = path.source.item(0)
    rows = subject.recent(subject.past(payer, "received"), FOLLOWED_FOR_DAYS)
    rows = rows.up_to(path.time.item(0), path.number.item(0))
    return rows[(rows.source != NO_NODE) & (rows.source != payer)]
