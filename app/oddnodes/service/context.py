"""What every use case is given."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from oddnodes.core.types import Plain
from oddnodes.settings import Settings
from oddnodes.store.database import Transaction
from oddnodes.store.store import Store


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
        with store.setup_lock:
            store.database.migrate()
        store.sweep()
        return cls(settings, store)


class Origin(NamedTuple):
    """Who asks for a resource."""

    key: str
    idempotency_key: str | None = None


class Outcome(NamedTuple):
    """What a job leaves: the figures that its resource shows, and the digests of its files."""

    summary: Plain
    files: dict[str, str]
