"""A generated bank's history, and what follows it, as bodies that are ready to send."""

from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from uuid import UUID

import numpy as np
import polars as pl

from benchmarks.transfers import DAY, TRANSFERS_PER_ACCOUNT, YEAR_START, account_sizes, draw_pairs
from tests.monitors import Monitor
from tests.servers import KEY, Server

_START = YEAR_START - 10 * 365 * DAY  # a feed may not pass the real clock
_RING = 8
_FITTED_ON = 500_000


class Traffic:
    """Heavy-tailed accounts, with fan-ins planted in a five-hundredth of the rows."""

    def __init__(self, yearly: int, accounts: int | None = None) -> None:
        self._random, self._gap, self._now = np.random.default_rng(7), 365 * DAY / yearly, _START
        self._sizes = account_sizes(self._random, accounts or yearly // TRANSFERS_PER_ACCOUNT)

    def next(self, count: int) -> pl.DataFrame:
        random, accounts = self._random, len(self._sizes)
        source, target = draw_pairs(random, self._sizes, count)
        amount, label = random.lognormal(6, 1.5, count), np.zeros(count, np.int8)
        for start in random.integers(0, count, count // 500 // _RING):
            ring = np.minimum(
                start + random.integers(0, int(2 * DAY / self._gap), _RING), count - 1
            )
            source[ring], target[ring] = (
                random.integers(0, accounts, _RING),
                random.integers(accounts),
            )
            amount[ring], label[ring] = random.lognormal(8.5, 0.5, _RING), 1
        time = self._now + self._gap * np.arange(count)
        self._now += self._gap * count
        # Random ids are the hard case for the index of ids.
        ids = [
            str(UUID(int=half << 64 | half)) for half in random.integers(0, 2**63, count).tolist()
        ]
        columns = {"source": source, "target": target, "amount": amount.round(2), "label": label}
        return pl.DataFrame({"transfer_id": ids, **columns, "time": time.astype(np.int64)})


def spelled(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        *(
            pl.format("GB{}", pl.col(end) * 7919 + 10**11).alias(end)
            for end in ("source", "target")
        ),
        pl.from_epoch("time").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )


def start_monitor(server: Server, history: pl.DataFrame) -> Monitor:
    """The model has the default size, but is fitted on the history's start, to save time."""
    file = Path(server.folder) / "history.csv"
    spelled(history).drop("label").write_csv(file)
    start = server.upload(spelled(history.head(_FITTED_ON)).write_csv(), edge_label="label")
    model = server.fit(start, detector="timeline")
    return Monitor(server, model_id=model["id"], graph_id=server.upload(file)["id"])


def bodies(table: pl.DataFrame, size: int) -> Iterator[bytes]:
    named = spelled(table).drop("label").rename({"transfer_id": "id", "amount": "weight"})
    for batch in named.iter_slices(size):
        yield b'{"transfers":%s}' % batch.write_json().encode()


class Sender:
    """A plain client on one connection, which takes little of the two cores."""

    def __init__(self, monitor: Monitor) -> None:
        self._path = f"{monitor.path}/transfers"
        self._connection = HTTPConnection(monitor.server.url.removeprefix("http://"))

    def send(self, body: bytes) -> None:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
        self._connection.request("POST", self._path, body, headers)
        answer = self._connection.getresponse()
        text = answer.read()
        assert answer.status == 200, text
