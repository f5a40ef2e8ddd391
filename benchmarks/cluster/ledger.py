"""A generated retail bank's year, of any size, as the files that a warehouse would export."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import polars as pl

from benchmarks.transfers import DAY, YEAR_START, account_sizes

TRANSFERS_PER_ACCOUNT, REGULAR_PAYEES, ONE_OFF_SHARE = 400, 20, 0.04
ROWS_PER_FILE = 4_000_000
FAN, FANS_PER_ACCOUNT, REPORTED_SHARE = 8, 0.01, 0.3


class Ledger:
    """Each file is a span of time, with its rows in no order. Some fan-ins are reported."""

    def __init__(self, transfers: int, seed: int = 11) -> None:
        self._transfers, self._rng = transfers, np.random.default_rng(seed)
        accounts = transfers // TRANSFERS_PER_ACCOUNT
        self._names = "GB" + pl.Series(self._rng.permutation(accounts) * 7919 + 10**11).cast(str)
        sizes = account_sizes(self._rng, accounts)
        self._payees = self._rng.choice(accounts, (accounts, REGULAR_PAYEES), p=sizes / sizes.sum())
        self._usual = self._rng.lognormal(4, 1.3, self._payees.shape)
        self._reports: list[pl.DataFrame] = []

    def files(self) -> Iterator[pl.DataFrame]:
        count = ceil(self._transfers / ROWS_PER_FILE)
        seconds = 365 * DAY // count
        for number in range(count):
            yield self._span(self._transfers // count, YEAR_START + number * seconds, seconds)

    def reports(self) -> pl.DataFrame:
        """Once the files have been made."""
        return pl.concat(self._reports).unique("account", keep="first", maintain_order=True)

    def _span(self, rows: int, start: int, seconds: int) -> pl.DataFrame:
        rng, accounts = self._rng, len(self._names)
        source, habit = rng.integers(accounts, size=rows), rng.integers(REGULAR_PAYEES, size=rows)
        target = self._payees[source, habit]
        amount = self._usual[source, habit] * (0.8 + 0.4 * rng.random(rows))
        time = start + rng.integers(seconds, size=rows)
        one_offs = rng.integers(rows, size=int(ONE_OFF_SHARE * rows))
        target[one_offs] = rng.integers(accounts, size=len(one_offs))

        fans = ceil(FANS_PER_ACCOUNT * rows / TRANSFERS_PER_ACCOUNT)
        planted, hubs = rng.integers(rows, size=(fans, FAN)), rng.integers(accounts, size=fans)
        begins = start + rng.integers(seconds - 2 * DAY, size=fans)
        target[planted], amount[planted] = hubs[:, None], rng.lognormal(8, 0.5, planted.shape)
        time[planted] = begins[:, None] + rng.integers(2 * DAY, size=planted.shape)
        reported = rng.random(fans) < REPORTED_SHARE
        self._reports.append(
            pl.DataFrame(
                {
                    "account": self._names.gather(hubs[reported]),
                    "label": 1,
                    "reported_at": pl.from_epoch(pl.Series(begins[reported] + 30 * DAY)),
                }
            )
        )
        return pl.DataFrame(
            {
                "source": self._names.gather(source),
                "target": self._names.gather(target),
                "amount": amount.round(2),
                "time": pl.from_epoch(pl.Series(time)),
            }
        )
