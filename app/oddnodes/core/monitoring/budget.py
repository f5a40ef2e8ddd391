"""The threshold at which a history would have opened a given number of cases."""

import numpy as np

from oddnodes.core.monitoring.case import Conventions
from oddnodes.core.monitoring.casebook import Casebook, Changes
from oddnodes.core.monitoring.entries import Cutoffs
from oddnodes.core.monitoring.grouping import FAINT, FOLLOWED_FROM, group
from oddnodes.core.monitoring.watchlist import ScoredBatch, Watchlist
from oddnodes.core.types import Floats

TRANSFERS_PER_CASE = 2000
WATCHED_SHARE = 0.03
_CLOSE_ENOUGH = 0.01


def days_spanned(time: Floats, day: float) -> float:
    """Without stray dates, since one mistyped year would multiply the budget.

    >>> days_spanned(np.append(np.arange(101.0), [-700_000, np.nan]), 1)
    100.0
    """
    first, last = usual_span(time)
    return max((last - first) / day, 1.0)


def usual_span(time: Floats) -> tuple[float, float]:
    """The first and the last time, less those that lie far from all the rest."""
    known = time[~np.isnan(time)]
    early, late = np.quantile(known, [0.01, 0.99], method="nearest")
    reach = late - early
    usual = known[(known >= early - reach) & (known <= late + reach)]
    return float(usual.min()), float(usual.max())


def default_cases_per_day(transfers: int, days: float) -> float:
    """
    >>> default_cases_per_day(3_650_000, 365), default_cases_per_day(500, 10)
    (5.0, 1.0)
    """
    return max(transfers / days / TRANSFERS_PER_CASE, 1.0)


def hub_size(counterparties: Floats) -> float:
    """A hub deals with a fiftieth of all accounts or with 300, and with far more than most do."""
    usual = float(np.median(counterparties)) if len(counterparties) else 0.0
    return max(20.0, 4 * usual, min(len(counterparties) / 50, 300.0))


def calibrate(
    history: ScoredBatch, conventions: Conventions, wanted: float
) -> tuple[Cutoffs, Changes]:
    """A high threshold that gives `wanted` cases after merging, and those cases.

    The search runs over the number of suspicious transfers, which the cases nearly keep pace with.
    If the history is too small to give so many, it takes the threshold that gave the most.
    """
    # A budget is not filled from further down: everyday payments would chain cases into one.
    notable = int(np.count_nonzero(history.score >= FAINT * FOLLOWED_FROM))
    watched = int(max(WATCHED_SHARE * len(history.score), min(30 * wanted, notable), 1))
    best_first = -np.sort(np.partition(-history.score, watched - 1)[:watched])
    watchlist = Watchlist.empty(conventions, float(best_first[-1]))
    rows = watchlist.add(history)
    hub_from = hub_size(watchlist.counterparties())

    too_few, enough = 0, watched + 1
    suspicious = min(int(np.ceil(wanted)), watched)
    best: tuple[float, Cutoffs, Changes] | None = None
    while True:
        threshold = float(best_first[suspicious - 1])
        changes = group(Casebook(threshold, hub_from), watchlist, rows)
        cases = len(changes.cases) - len(changes.merged)
        miss = abs(cases - wanted)
        if best is None or miss < best[0]:
            best = miss, Cutoffs(threshold, watchlist.floor), changes
        too_few, enough = (suspicious, enough) if cases < wanted else (too_few, suspicious)
        if miss <= max(_CLOSE_ENOUGH * wanted, 0.5) or enough - too_few <= 1:
            return best[1:]
        if enough > watched:
            guess = suspicious * min(max(wanted / max(cases, 1), 1.2), 3)
        else:
            guess = (too_few + enough) / 2
        suspicious = min(max(int(guess), too_few + 1), enough - 1)
