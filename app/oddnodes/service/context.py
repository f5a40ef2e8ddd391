"""What every use case is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from oddnodes.settings import Settings
from oddnodes.store import schema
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

    @classmethod
    def disposable(cls, settings: Settings, folder: Path) -> "Service":
        """All in one empty folder, which goes when its owner is done. Only the limits apply."""
        places = {"data_dir": folder, "models_dir": folder, "database_url": None}
        settings = settings.model_copy(update=places | {"storage_url": None, "cluster": None})
        store = Store(settings)
        schema.create_disposable(store.database)
        return cls(settings, store)

    def close(self) -> None:
        """Let go of open files, whose disk space a deletion would not free."""
        self.store.cache.clear()
        self.store.database.engine.dispose()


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
