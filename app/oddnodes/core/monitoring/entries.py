"""What a monitor's log holds. Replaying the entries in order gives its running state.

Accounts and transfers are named by number. An account's id stands once, in the entry that brought
it in, and transfers are numbered on from the history's.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.monitoring.case import Conventions

FeatureValue = float | str | None
Topics = list[tuple[str, float]]  # what raised a score, and by how much in log-odds


@dataclass(frozen=True)
class Cutoffs:
    threshold: float  # the score from which a transfer is suspicious
    floor: float  # the score from which it is watched


@dataclass(frozen=True)
class Lane:
    """A model at work in a monitor."""

    model_id: str
    cutoffs: Cutoffs
    since: int  # the number of its first transfer
    deciles: list[list[float]]  # the history's score and amount, as a drift profile
    shares: list[list[float]]


@dataclass(frozen=True)
class Setup:
    graph_id: str  # the history
    history_transfers: int
    history_end: float
    conventions: Conventions
    weighted: bool
    attributes: list[str]
    features: dict[str, str]  # name -> number, text or date
    has_own_ids: bool
    currency_attribute: str
    rates: dict[str, float]  # each known currency's worth in the history's amounts
    cases_per_day: float
    first_cutoffs: Cutoffs  # those that hold until the log's first ModelEntry
    champion: Lane
    challenger: Lane | None = None
    # The numbers of the history's erased accounts, which their new names no longer give.
    stand_ins: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Content:
    """One transfer, as far as a resent one must agree with it."""

    source: int
    target: int
    weight: float | None
    time: float | None
    attributes: dict[str, str]
    flag: int | None = None

    @property
    def has_expired(self) -> bool:
        return self.source == self.target == NO_NODE


def chosen(column: list[Any], rows: Sequence[int]) -> list[Any]:
    """A column that is empty stays so."""
    return [column[row] for row in rows] if column else []


@dataclass(frozen=True)
class Batch:
    """Transfers as columns. Those after `time` may be empty."""

    id: list[str]
    source: list[int]  # or NO_NODE
    target: list[int]
    weight: list[float | None]
    time: list[float | None]
    count: list[float] = field(default_factory=list)
    flag: list[int | None] = field(default_factory=list)
    attributes: dict[str, list[str | None]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.id)

    def content(self, row: int) -> Content:
        return Content(
            self.source[row],
            self.target[row],
            self.weight[row],
            self.time[row],
            {name: text for name, texts in self.attributes.items() if (text := texts[row])},
            self.flag[row] if self.flag else None,
        )

    def rows_of(self, accounts: Collection[int | None]) -> list[int]:
        ends = enumerate(zip(self.source, self.target, strict=True))
        return [row for row, (source, target) in ends if source in accounts or target in accounts]

    def unexpired_rows(self) -> list[int]:
        ends = enumerate(zip(self.source, self.target, strict=True))
        return [row for row, (source, target) in ends if source != NO_NODE or target != NO_NODE]

    def select(self, rows: Sequence[int]) -> "Batch":
        columns = (self.id, self.source, self.target, self.weight, self.time, self.count, self.flag)
        attributes = {name: chosen(texts, rows) for name, texts in self.attributes.items()}
        return Batch(*(chosen(column, rows) for column in columns), attributes)  # type: ignore[call-arg, arg-type]

    @classmethod
    def joined(cls, batches: Sequence["Batch"], attributes: Collection[str]) -> "Batch":
        """With only those attributes, since each call may bring names of its own."""
        whole = cls([], [], [], [], [])
        names = dict.fromkeys(
            name for batch in batches for name in batch.attributes if name in attributes
        )
        whole.attributes.update({name: [] for name in names})
        counted, flagged = any(one.count for one in batches), any(one.flag for one in batches)
        for batch in batches:
            blank = [None] * len(batch)
            whole.id.extend(batch.id)
            whole.source.extend(batch.source)
            whole.target.extend(batch.target)
            whole.weight.extend(batch.weight)
            whole.time.extend(batch.time)
            whole.count.extend(batch.count or [1.0] * len(batch) if counted else ())
            whole.flag.extend(batch.flag or blank if flagged else ())
            for name, texts in whole.attributes.items():
                texts.extend(batch.attributes.get(name, blank))
        return whole


@dataclass(frozen=True)
class Answers:
    """What one model made of a batch."""

    model_id: str
    score: list[float]
    case: dict[int, int]  # the row of each alert -> its case
    topics: list[Topics] = field(default_factory=list)  # where reasons were asked for


@dataclass(frozen=True)
class TransfersEntry:
    new_accounts: list[str]
    batch: Batch
    answers: Answers
    challenger: Answers | None = None
    kind: Literal["transfers"] = "transfers"

    def expired(self, rows: Collection[int]) -> "TransfersEntry":
        """Those rows keep only what answers a resent transfer: the id and the score."""

        def blanked(column: list[Any], blank: object = None) -> list[Any]:
            return [blank if row in rows else cell for row, cell in enumerate(column)]

        old = self.batch
        batch = Batch(
            old.id,
            blanked(old.source, NO_NODE),
            blanked(old.target, NO_NODE),
            blanked(old.weight),
            blanked(old.time),
            blanked(old.count, 1.0),
            blanked(old.flag),
            {name: blanked(texts) for name, texts in old.attributes.items()},
        )
        answers = replace(self.answers, topics=blanked(self.answers.topics, []))
        return replace(self, batch=batch, answers=answers)


@dataclass(frozen=True)
class AccountUpdate:
    account: int
    features: dict[str, FeatureValue]  # those left out stay as they were
    customer: str | None = None
    segment: str | None = None


@dataclass(frozen=True)
class AccountsEntry:
    new_accounts: list[str]
    updates: list[AccountUpdate]
    kind: Literal["accounts"] = "accounts"


@dataclass(frozen=True)
class Label:
    account: int
    value: int
    known_at: float


@dataclass(frozen=True)
class Flag:
    transfer: int
    source: int
    target: int
    time: float | None
    value: int
    known_at: float


@dataclass(frozen=True)
class Closing:
    case: int
    accounts: list[int]
    median_weight: float


@dataclass(frozen=True)
class LabelsEntry:
    """Late reports and flags, or those that a decision gives."""

    new_accounts: list[str]
    labels: list[Label]
    flags: list[Flag]
    closing: Closing | None = None
    kind: Literal["labels"] = "labels"


@dataclass(frozen=True)
class ModelEntry:
    """From here on, cases are opened on another scale of scores."""

    cutoffs: Cutoffs
    new_accounts: list[str] = field(default_factory=list)
    kind: Literal["model"] = "model"


Entry = TransfersEntry | AccountsEntry | LabelsEntry | ModelEntry
