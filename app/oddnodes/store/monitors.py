"""Monitors' logs, and the row that says how far each has got."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import sqlalchemy as sa
from pydantic import Field, TypeAdapter

from oddnodes.core.monitoring.entries import Entry, Setup
from oddnodes.errors import NotFoundError
from oddnodes.store.database import Database, Transaction
from oddnodes.store.monitor_tables import monitor_log as log
from oddnodes.store.monitor_tables import monitors
from oddnodes.store.packed import pack, unpack
from oddnodes.store.tables import dependencies, resources

_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
_ENTRIES_AT_ONCE = 100

_LOCK = (
    sa.update(monitors)
    .where(monitors.c.monitor_id == sa.bindparam("id"))
    .values(sequence=monitors.c.sequence + sa.bindparam("entries"))
    .returning(monitors.c.sequence, monitors.c.generation, monitors.c.checkpoints)
)
_APPEND = sa.insert(log).inline()
_LOGGED = sa.select(log.c.sequence, log.c.next_transfer, log.c.entry).where(
    log.c.monitor_id == sa.bindparam("id")
)


class Position(NamedTuple):
    sequence: int
    generation: int
    checkpoints: int


class Logged(NamedTuple):
    sequence: int
    next_transfer: int
    entry: Entry


@dataclass(frozen=True)
class Checkpoint:
    """The running state after an entry, as files of the monitor."""

    sequence: int
    next_transfer: int
    files: dict[str, str]  # part -> digest
    id_runs: list[int]  # the size of each


@dataclass(frozen=True)
class Head:
    position: Position
    setup: Setup
    checkpoint: Checkpoint


class LockedLog:
    """One transaction, during which nobody else can add to the log."""

    def __init__(self, transaction: Transaction, monitor_id: str, position: Position) -> None:
        self.transaction, self.monitor_id, self.position = transaction, monitor_id, position
        self.appended = False

    def append(self, entry: Entry, next_transfer: int, clock: float) -> None:
        row = {"monitor_id": self.monitor_id, "sequence": self.position.sequence + 1}
        content = {"next_transfer": next_transfer, "clock": clock, "entry": pack(entry)}
        self.transaction.execute(_APPEND, row | content)
        self.appended = True

    def register(self, checkpoint: Checkpoint) -> None:
        self._update(checkpoint=pack(checkpoint), checkpoints=monitors.c.checkpoints + 1)
        listed = sa.update(resources).filter_by(id=self.monitor_id).values(files=checkpoint.files)
        self.transaction.execute(listed)

    def change_setup(self, setup: Setup) -> None:
        self._update(setup=pack(setup), generation=monitors.c.generation + 1)
        _depend(self.transaction, self.monitor_id, setup)

    def _update(self, **values: object) -> None:
        row = sa.update(monitors).filter_by(monitor_id=self.monitor_id)
        self.transaction.execute(row.values(**values))


class Monitors:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, monitor_id: str, setup: Setup, checkpoint: Checkpoint) -> None:
        """A job that is run again replaces what it left."""
        row = {"sequence": 0, "generation": 0, "checkpoints": 0, "monitor_id": monitor_id}
        row |= {"setup": pack(setup), "checkpoint": pack(checkpoint)}
        with self._database.engine.begin() as transaction:
            transaction.execute(sa.delete(monitors).filter_by(monitor_id=monitor_id))
            transaction.execute(sa.insert(monitors), row)
            _depend(transaction, monitor_id, setup)

    def head(self, monitor_id: str) -> Head:
        row = self._database.row(sa.select(monitors).filter_by(monitor_id=monitor_id))
        if row is None:
            raise _gone(monitor_id)
        position = Position(row.sequence, row.generation, row.checkpoints)
        return Head(position, unpack(Setup, row.setup), unpack(Checkpoint, row.checkpoint))

    def positions(self) -> dict[str, Position]:
        """Of the monitors that are ready, newest first."""
        columns = (monitors.c[name] for name in ("monitor_id", *Position._fields))
        query = sa.select(*columns).join(resources).where(resources.c.status == "ready")
        rows = self._database.rows(query.order_by(resources.c.created_at.desc()))
        return {row[0]: Position(*row[1:]) for row in rows}

    @contextmanager
    def locked(self, monitor_id: str) -> Iterator[LockedLog]:
        """At most one entry can be added. It is on the disk when the block ends."""
        with self._database.durable.begin() as transaction:
            row = transaction.execute(_LOCK, {"id": monitor_id, "entries": 1}).first()
            if row is None:
                raise _gone(monitor_id)
            locked = LockedLog(transaction, monitor_id, Position(row[0] - 1, *row[1:]))
            yield locked
            if not locked.appended:
                transaction.execute(_LOCK, {"id": monitor_id, "entries": -1}).all()

    def entries(self, monitor_id: str, after: int, through: int) -> Iterator[Logged]:
        for first in range(after + 1, through + 1, _ENTRIES_AT_ONCE):
            last = min(first + _ENTRIES_AT_ONCE - 1, through)
            query = _LOGGED.where(log.c.sequence.between(first, last)).order_by(log.c.sequence)
            rows = self._database.rows(query, id=monitor_id)
            if len(rows) <= last - first:
                raise _gone(monitor_id)
            yield from map(_logged, rows)

    def holding(self, monitor_id: str, transfer: int) -> Logged | None:
        """The entry that a transfer came in."""
        query = _LOGGED.where(log.c.next_transfer > transfer)
        query = query.order_by(log.c.next_transfer, log.c.sequence).limit(1)
        row = self._database.row(query, id=monitor_id)
        return row and _logged(row)

    def since(self, monitor_id: str, transfer: int, through: int) -> Iterator[Logged]:
        """The entries from the one that a transfer came in."""
        if (first := self.holding(monitor_id, transfer)) and first.sequence <= through:
            yield first
            yield from self.entries(monitor_id, first.sequence, through)

    def end(self, monitor_id: str) -> tuple[int, float] | None:
        """The next transfer's number and the clock, once there is an entry."""
        query = sa.select(log.c.next_transfer, log.c.clock).filter_by(monitor_id=monitor_id)
        return self._database.row(query.order_by(log.c.sequence.desc()).limit(1))


def _logged(row: sa.Row[int, int, bytes]) -> Logged:
    return Logged(row.sequence, row.next_transfer, _ENTRY.validate_json(row.entry))


def _depend(transaction: Transaction, monitor_id: str, setup: Setup) -> None:
    needed = {
        setup.graph_id,
        *(lane.model_id for lane in (setup.champion, setup.challenger) if lane),
    }
    transaction.execute(sa.delete(dependencies).filter_by(resource_id=monitor_id))
    rows = [{"resource_id": monitor_id, "needs_id": one} for one in needed]
    transaction.execute(sa.insert(dependencies), rows)


def _gone(monitor_id: str) -> NotFoundError:
    return NotFoundError(f"There is no monitor {monitor_id[:100]!r}. See /v1/monitors.")
