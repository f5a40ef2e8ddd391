"""How much a node moves, and in what sizes."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column, Side, blank_records, fields, record_type
from oddnodes.core.features.ledger import Ledger, finite_end
from oddnodes.core.graph.sorting import NO_KEYS, sort_runs
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Floats, Nodes, Offsets

ROUNDING = 1e-6  # a relative spread below this is the arithmetic's, not the account's

COUNTS = [
    Column("{side}_transfers", "number of transfers {moved}", "flow", grows=True),
    Column(
        "{side}_most_with_one",
        "most transfers {moved} {to} one account",
        "flow",
        shared=True,
        grows=True,
    ),
    Column("{side}_per_party", "number of transfers for each {party}", "flow"),
]
AMOUNTS = [
    Column("{side}_total", "total {moved}", "flow", shared=True, grows=True),
    Column("{side}_mean", "mean amount {moved}", "flow", shared=True),
    Column("{side}_median", "median amount {moved}", "flow"),
    Column("{side}_spread", "relative spread of the amounts {moved}", "flow", shared=True),
    Column("{side}_smallest", "smallest amount {moved}", "flow", shared=True),
    Column("{side}_largest", "largest amount {moved}", "flow", grows=True),
    Column("{side}_range", "smallest amount {moved} against the largest", "flow"),
    Column("{side}_amounts", "number of different amounts {moved}", "flow", shared=True),
    Column("{side}_repeated", "share of transfers {moved} that repeat an amount", "flow"),
    Column("{side}_round", "share of transfers {moved} in round amounts", "flow"),
    Column("{side}_top_share", "share of the total {moved} {to} one account", "flow", shared=True),
]
BALANCE = [
    Column("sent_share", "share of the turnover that was sent", "flow"),
    Column("size_ratio", "mean amount sent against the mean amount received", "flow"),
]
# It stands in for `passed_through` where the order of the transfers is not known.
EVEN_TOTALS = Column(
    "passed_on", "smaller of the totals received and sent, against the larger", "flow", shared=True
)
_RECORD = record_type(COUNTS + AMOUNTS)


def flow(book: Ledger, side: Side) -> dict[str, Array]:
    """`COUNTS` and `AMOUNTS` for each node of the ledger. A blank amount has no size."""
    values = blank_records(_RECORD, len(book.start) - 1)
    _totals(book.start, book.party, book.size, book.transfers, values)
    order, rising = np.arange(len(book.size)), np.fmin(book.size, np.inf)
    sort_runs(book.start, rising, NO_KEYS, NO_KEYS, order)
    _sizes(book.start, rising, book.transfers[order], is_round(rising), values)
    return fields(values, side)


def balance(flows: dict[str, Array]) -> dict[str, Array]:
    """`BALANCE` and `EVEN_TOTALS`, from the two sides' `flow`."""
    came, went = flows["in_total"], flows["out_total"]
    with np.errstate(all="ignore"):
        return {
            "sent_share": went / (came + went),
            "size_ratio": flows["out_mean"] / flows["in_mean"],
            "passed_on": np.minimum(came, went) / np.maximum(came, went),
        }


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
def _totals(start: Offsets, party: Nodes, size: Floats, count: Floats, values: Array) -> None:
    for node in range(len(values)):
        low, out = start[node], values[node]
        transfers = priced = total = parties = linked = most = top = with_party = party_total = 0.0
        for row in range(low, start[node + 1]):
            amount = 0.0 if np.isnan(size[row]) else count[row] * size[row]
            transfers += count[row]
            priced += 0.0 if np.isnan(size[row]) else count[row]
            total += amount
            if party[row] == NO_NODE:
                continue
            if row == low or party[row] != party[row - 1]:
                parties += 1
                with_party = party_total = 0.0
            linked += count[row]
            with_party += count[row]
            party_total += amount
            most, top = max(most, with_party), max(top, party_total)
        out["{side}_transfers"], out["{side}_most_with_one"] = transfers, most
        out["{side}_total"], out["{side}_mean"] = total, total / priced
        out["{side}_per_party"], out["{side}_top_share"] = linked / parties, top / total


@kernel
def _sizes(start: Offsets, rising: Floats, count: Floats, rounded: Floats, values: Array) -> None:
    for node in range(len(values)):
        low, out = start[node], values[node]
        high = finite_end(rising, low, start[node + 1])
        transfers = squares = distinct = repeated = round_ones = 0.0
        for row in range(low, high):
            transfers += count[row]
            squares += count[row] * (rising[row] / out["{side}_mean"] - 1) ** 2
            first = row == low or rising[row] != rising[row - 1]
            distinct += first
            if not first or (row + 1 < high and rising[row] == rising[row + 1]):
                repeated += count[row]
            round_ones += count[row] * rounded[row]
        out["{side}_amounts"] = distinct
        if low == high:
            continue
        spread = np.sqrt(squares / transfers)
        out["{side}_spread"] = spread if spread > ROUNDING else 0.0
        out["{side}_median"] = rising[(low + high - 1) // 2] / 2 + rising[(low + high) // 2] / 2
        out["{side}_smallest"], out["{side}_largest"] = rising[low], rising[high - 1]
        out["{side}_range"] = rising[low] / rising[high - 1]
        out["{side}_repeated"], out["{side}_round"] = repeated / transfers, round_ones / transfers
