"""What is remembered between transfers: one record for each account, and one for each pair.

All zeros is the record of an account that nothing is known about. Times are days since the first
transfer, unless a field says otherwise.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oddnodes.core.detectors.timeline.columns import FLAG_SPANS, SCORE_SPANS, SPANS
from oddnodes.core.types import Array
from oddnodes.errors import ConflictError

Record = Any  # one element of a structured array, as a kernel sees it

RECENT = 8  # amounts kept for each side of an account; a power of two
UPSTREAM = 8  # accounts kept whose money may have reached this one
FEWEST_PAIR_SLOTS = 1024

# The kinds of fading sum.
COUNT, VOLUME, NEW_COUNT, NEW_VOLUME, ONE_OFFS, NEAR_LIMIT = range(6)
SUM_KINDS = NEAR_LIMIT + 1


def _record(*floats: str, **others: object) -> np.dtype:
    fields = [*others.items(), *((name, "f4") for name in floats)]
    return np.dtype(fields, align=True)


MOMENTS = _record("count", "mean", "variance")
SIDE = _record(
    "counterparties",
    "one_offs",
    "largest",
    "last",
    "last_new",
    sums=("f4", (SUM_KINDS, len(SPANS))),
    log_amount=MOMENTS,
    recent_amount=("f4", RECENT),
    recent_time=("f4", RECENT),
    recent_priority=("f4", RECENT),
    recent_chain=("f4", RECENT),
)
TRAIL = _record(
    account=("i4", UPSTREAM),
    priority=("f4", UPSTREAM),
    time=("f4", UPSTREAM),
    log_amount=("f4", UPSTREAM),  # of the least transfer on the way
    hops=("u1", UPSTREAM),
    paths=("u1", UPSTREAM),
)
FLAGS = _record("last", "run_start", "clean_since", sums=("f4", len(FLAG_SPANS)))
ACCOUNT = _record(
    "first",
    "last",
    "path_length",
    "illicit",
    attribute_bits="i8",
    customer="i4",  # from 1, or 0 for none
    segment="i4",  # likewise
    flags=FLAGS,
    sent=SIDE,
    received=SIDE,
    trail=TRAIL,
)

SIDE_SCORES = _record("beyond", sums=("f4", len(SCORE_SPANS)), peaks=("f4", len(SCORE_SPANS)))
SCORES = _record(
    "last",
    "onward_time",
    onward=("f4", len(SCORE_SPANS) - 1),
    sent=SIDE_SCORES,
    received=SIDE_SCORES,
    receipts=("f4", RECENT),  # the scores of the account's recent receipts
    payers=("i4", RECENT),  # and the rows that paid them
)

DIRECTION = _record("count", "first", "last", "amount")
PAIR = _record(key="i8", up=DIRECTION, down=DIRECTION)  # `up` leads to the higher account number
SEGMENT = _record(sent=MOMENTS, received=MOMENTS, sent_volume=MOMENTS, received_volume=MOMENTS)

# `origin` and `clock` are the first and the latest time, in the graph's unit.
TOTALS = _record(origin="f8", clock="f8", transfers="i8", accounts="i8", pairs="i8")
# A transfer's flag, or the label of the account in `source`. Times are in the graph's unit.
NEWS = _record(known_at="f8", time="f8", source="i4", target="i4", illicit="?", is_label="?")
_RECORDS = {
    "accounts": ACCOUNT,
    "scores": SCORES,
    "pairs": PAIR,
    "segments": SEGMENT,
    "totals": TOTALS,
    "pending": NEWS,
}


@dataclass(eq=False)
class State:
    """Arrays that a step changes in place or replaces. Not to be shared between threads.

    Account `n` is in row `n + 1`. Row 0 stands for every blank end, as a cash desk would. No score
    depends on how the accounts are numbered.
    """

    accounts: Array
    scores: Array  # each account's earlier scores
    features: Array  # float32, accounts x uploaded features
    pairs: Array  # a hash table
    segments: Array
    totals: Array  # one record
    pending: Array  # news that is not yet known, soonest first

    def __post_init__(self) -> None:
        for name, record in _RECORDS.items():
            array = getattr(self, name)
            if array.dtype != record:
                raise ConflictError("This state was stored by another version. Replay its feed.")
            # numba is slow to recognise a type that is equal to its own but not the same object.
            setattr(self, name, array.view(record))

    def __deepcopy__(self, _: object) -> "State":
        """As bytes, which is up to 25 times as fast. A monitor's calls wait for this."""
        return State(**{name: _grown(array, len(array)) for name, array in vars(self).items()})

    @classmethod
    def empty(cls, features: int, segments: int) -> "State":
        return cls(
            accounts=np.zeros(1, ACCOUNT),
            scores=np.zeros(1, SCORES),
            features=np.full((1, features), np.nan, np.float32),
            pairs=np.zeros(FEWEST_PAIR_SLOTS, PAIR),
            segments=np.zeros(segments + 1, SEGMENT),
            totals=np.zeros(1, TOTALS),
            pending=np.zeros(0, NEWS),
        )

    def make_room(self, highest_account: int) -> None:
        held, needed = len(self.accounts), highest_account + 2
        if needed > held:
            size = max(needed, held + held // 4)
            self.accounts, self.scores = _grown(self.accounts, size), _grown(self.scores, size)
            self.features = _grown(self.features, size)
            self.features[held:] = np.nan

    def add_labels(self, accounts: Array, values: Array, known_at: Array | float) -> None:
        """Label accounts 1 or 0, for transfers later than `known_at`."""
        self._add_news(accounts, accounts, known_at, values, known_at, is_label=True)

    def add_flags(
        self, source: Array, target: Array, time: Array, values: Array, known_at: Array | float
    ) -> None:
        """Flag transfers 1 or 0, for transfers later than `known_at`."""
        self._add_news(source, target, time, values, known_at, is_label=False)

    def _add_news(
        self,
        source: Array,
        target: Array,
        time: Array | float,
        values: Array,
        known_at: Array | float,
        *,
        is_label: bool,
    ) -> None:
        news = np.zeros(len(source), NEWS)
        news["source"], news["target"], news["time"] = source, target, time
        news["illicit"], news["known_at"] = np.equal(values, 1), known_at
        news["is_label"] = is_label
        news = news[~np.isnan(news["known_at"] + news["time"])]  # what is undated is never read
        if len(news):
            self.make_room(max(news["source"].max(), news["target"].max()))
            news = news[np.argsort(news["known_at"], kind="stable")]
            places = self.pending["known_at"].searchsorted(news["known_at"], side="right")
            self.pending = insert_records(self.pending, places, news)


def as_bytes(records: Array) -> Array:
    """NumPy copies records field by field, and bytes at once."""
    return records.view(f"V{records.itemsize}")


def insert_records(records: Array, places: Array, more: Array) -> Array:
    return np.insert(as_bytes(records), places, as_bytes(more)).view(records.dtype)


def _grown(array: Array, size: int) -> Array:
    grown = np.zeros((size, *array.shape[1:]), array.dtype)
    grown[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return grown
