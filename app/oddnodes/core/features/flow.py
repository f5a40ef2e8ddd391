"""How much a node moves, and in what sizes."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column
from oddnodes.core.features.ledger import Ledger, sort_runs
from oddnodes.core.types import Floats, Nodes, Offsets

COUNTS = [
    Column("{side}_transfers", "number of transfers {moved}", "count", "transfers", grows=True),
    Column(
        "{side}_most_with_one",
        "most transfers {moved} {to} one account",
        "count",
        "transfers",
        "{moved} {value} transfers {to} one account",
        shared=True,
        grows=True,
    ),
    Column("{side}_per_party", "number of transfers for each {party}", "number", "transfers"),
]
AMOUNTS = [
    Column("{side}_total", "total {moved}", "amount", shared=True, grows=True),
    Column("{side}_mean", "mean amount {moved}", "amount", shared=True),
    Column("{side}_median", "median amount {moved}", "amount"),
    Column("{side}_spread", "relative spread of the amounts {moved}", shared=True),
    Column("{side}_smallest", "smallest amount {moved}", "amount", "smallest", shared=True),
    Column("{side}_largest", "largest amount {moved}", "amount", "largest", grows=True),
    Column("{side}_range", "smallest amount {moved} against the largest", "share", "smallest"),
    Column("{side}_amounts", "number of different amounts {moved}", "count", shared=True),
    Column(
        "{side}_repeated", "share of transfers {moved} that repeat an amount", "share", "repeated"
    ),
    Column("{side}_round", "share of transfers {moved} in round amounts", "share", "round"),
    Column("{side}_top_share", "share of the total {moved} {to} one account", "share", shared=True),
]
BALANCE = [
    Column("sent_share", "share of the turnover that was sent", "share"),
    Column("passed_on", "share of the money that passed straight through", "share", shared=True),
    Column("size_ratio", "mean amount sent against the mean amount received"),
]
TOTAL, MEAN = len(COUNTS), len(COUNTS) + 1


def flow(book: Ledger) -> Floats:
    """`COUNTS` and `AMOUNTS` for each node of the ledger."""
    values = np.full((len(book.start) - 1, len(COUNTS) + len(AMOUNTS)), np.nan)
    order, size = np.arange(len(book.size)), book.size.copy()
    sort_runs(book.start, size, order)
    _flow(book.start, book.party, book.size, book.transfers, size, is_round(size), order, values)
    return values


def balance(received: Floats, sent: Floats) -> Floats:
    """`BALANCE`, from the two sides' `flow`."""
    came, went = received[:, TOTAL], sent[:, TOTAL]
    with np.errstate(all="ignore"):
        passed_on = np.minimum(came, went) / np.maximum(came, went)
        return np.column_stack([went / (came + went), passed_on, sent[:, MEAN] / received[:, MEAN]])


@kernel
def is_round(size: Floats) -> Floats:
    """1 for an amount of at most two significant digits, such as 9,500 or 0.25."""
    found = np.zeros(len(size))
    step = 1.0
    for row in range(len(size)):
        if size[row] > 0:
            if not 10 * step <= size[row] < 100 * step:
                step = 10.0 ** (np.floor(np.log10(size[row])) - 1)
            digits = size[row] / step
            found[row] = abs(digits - np.rint(digits)) < 1e-9
    return found


@kernel
def _flow(
    start: Offsets,
    party: Nodes,
    size: Floats,
    count: Floats,
    rising: Floats,
    rounded: Floats,
    order: Offsets,
    values: Floats,
) -> None:
    for node in range(len(start) - 1):
        low, high, out = start[node], start[node + 1], values[node]
        transfers = total = parties = most = top = with_party = party_total = 0.0
        for row in range(low, high):
            if row == low or party[row] != party[row - 1]:
                parties += 1
                with_party = party_total = 0.0
            with_party += count[row]
            party_total += count[row] * size[row]
            most, top = max(most, with_party), max(top, party_total)
            transfers += count[row]
            total += count[row] * size[row]
        out[0], out[1], out[3], out[10] = transfers, most, total, 0.0
        if low == high:
            continue
        mean = total / transfers
        squares = distinct = repeated = round_ones = 0.0
        for row in range(low, high):
            weight = count[order[row]]
            squares += weight * (rising[row] / mean - 1) ** 2
            first = row == low or rising[row] != rising[row - 1]
            distinct += first
            if not first or (row + 1 < high and rising[row] == rising[row + 1]):
                repeated += weight
            round_ones += weight * rounded[row]
        out[2], out[4] = transfers / parties, mean
        out[5] = rising[(low + high - 1) // 2] / 2 + rising[(low + high) // 2] / 2
        out[6] = np.sqrt(squares / transfers) if distinct > 1 else 0.0
        out[7], out[8], out[9] = rising[low], rising[high - 1], rising[low] / rising[high - 1]
        out[10], out[11], out[12] = distinct, repeated / transfers, round_ones / transfers
        out[13] = top / total
