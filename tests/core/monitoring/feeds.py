"""Small feeds with given scores, written as (source, target, amount, day, score)."""

import numpy as np

from oddnodes.core.monitoring.case import Conventions
from oddnodes.core.monitoring.casebook import Casebook
from oddnodes.core.monitoring.grouping import group
from oddnodes.core.monitoring.watchlist import ScoredBatch, Watchlist

DAYS = Conventions("steps", 1.0)
CASH = -1


def batch(rows, first=0, accounts=1000, customers=(), external=()):
    source, target, weight, time, score = (
        np.array(column, float) for column in zip(*rows, strict=True)
    )
    party = np.arange(accounts)
    for number, owned in enumerate(customers):
        party[list(owned)] = -2 - number
    is_external = np.isin(np.arange(accounts), external)
    ends = source.astype(np.int32), target.astype(np.int32)
    return ScoredBatch(first, *ends, weight, time, score, party, is_external)


class Feed:
    def __init__(self, threshold=0.5, hub_from=20.0, **owners):
        self.book, self.watchlist = Casebook(threshold, hub_from), Watchlist.empty(DAYS, 0.05)
        self.owners, self.sent, self.members, self.headers = owners, 0, {}, {}

    def send(self, rows):
        """The case of each row on arrival, or None."""
        rows_watched = self.watchlist.add(batch(rows, self.sent, **self.owners))
        changes = group(self.book, self.watchlist, rows_watched)
        self.members |= {member.watched.number: member.case for member in changes.members}
        self.members = {number: changes.survivor(case) for number, case in self.members.items()}
        self.headers |= {number: case.header for number, case in changes.cases.items()}
        self.sent += len(rows)
        return [changes.alerts.get(number) for number in range(self.sent - len(rows), self.sent)]

    @property
    def cases(self):
        found = {}
        for number, case in sorted(self.members.items()):
            found.setdefault(case, []).append(number)
        return found
