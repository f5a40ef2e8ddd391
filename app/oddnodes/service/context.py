"""What every use case is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from oddnodes.settings import Settings
from oddnodes.store.database import Transaction
from oddnodes.store.store import Store

Item = TypeVar("Item")
FileFormat = Literal["csv", "parquet"]


class Queue(Protocol):
    def enqueue(self, transaction: Transaction, resource_id: str, tasks: int) -> None:
        """Have `tasks.run_task` called for each of the job's tasks, if the transaction commits."""

    def wake(self) -> None:
        """Look for work now."""


@dataclass
class Service:
    settings: Settings
    store: Store
    queue: Queue | None = None  # without one, whoever creates a resource also runs its tasks

    @classmethod
    def open(cls, settings: Settings) -> "Service":
        store = Store(settings)
        store.set_up()
        return cls(settings, store)


@dataclass(frozen=True)
class Outcome:
    """What a job leaves: the figures that its resource shows, and the digests of its files."""

    summary: object  # a dataclass or a pydantic model, stored as JSON
    files: dict[str, str]


@dataclass(frozen=True)
class Listing(Generic[Item]):
    items: list[Item]
    total: int


class Stream:
    """An answer that is made as it is sent."""


@dataclass(frozen=True)
class Download(Stream):
    name: str  # goes into a header, so it is never a caller's text
    format: FileFormat
    chunks: Iterator[bytes]
