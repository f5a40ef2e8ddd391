"""One process's copy of a monitor's running state, kept in step with the log.

A writer locks the log, catches up with it, and only then changes its state. If the commit then
fails, the state is ahead of the log, so it is loaded again.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from oddnodes.core.monitoring.entries import (
    AccountsEntry,
    Entry,
    LabelsEntry,
    Setup,
    TransfersEntry,
)
from oddnodes.core.monitoring.running import RunningMonitor
from oddnodes.core.monitoring.seen import IdRun, hashes
from oddnodes.errors import NotFoundError, StorageError, UnavailableError
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error, storage_errors
from oddnodes.service.monitoring.checkpoints import HISTORY_SCORES, Checkpoints, Snapshot
from oddnodes.store.monitors import Head, LockedLog, Position
from oddnodes.store.resources import Resource

# Replaying an entry costs as much as replaying this many transfers, beside its own.
_ENTRY_COST = 5
_CAUGHT_UP_UNDER_LOCK = 4  # entries; for more, others need not wait


class Reached(NamedTuple):
    sequence: int
    next_transfer: int


def replica_of(service: Service, monitor_id: str) -> "Replica":
    cache, key = service.store.cache, (monitor_id, "replica")
    if replica := cache.peek(key):
        return replica
    monitor = resources.get_ready(service, "monitors", monitor_id)
    lasting = service.store.files.path(monitor, HISTORY_SCORES)
    return cache.get(key, [lasting], lambda: Replica(service, monitor), pin=True)


class Replica:
    running: RunningMonitor
    setup: Setup
    position: Position  # the entry that `running` has reached

    def __init__(self, service: Service, monitor: Resource) -> None:
        self.service, self.id = service, monitor.id
        self.checkpoints = Checkpoints(service, monitor)
        self.lasting_file = service.store.files.path(monitor, HISTORY_SCORES)
        self._logs = service.store.monitors
        self._lock = threading.RLock()
        self._saving: threading.Thread | None = None
        self._id_runs: dict[str, IdRun] = {}
        self._sound = False
        self._outages = 0
        self.follow()

    def follow(self) -> Reached:
        """Catch up with what other processes have added. All up to there is committed."""
        with self._turn():
            for attempt in range(3):
                head = self._logs.head(self.id)
                try:
                    self._catch_up(head)
                    break
                except StorageError:  # a newer checkpoint may have replaced the files
                    if attempt == 2 or self._logs.head(self.id).checkpoint == head.checkpoint:
                        raise
            return Reached(self.position.sequence, self.running.next_transfer)

    @contextmanager
    def writing(self) -> Iterator[LockedLog]:
        """The state is level with the log. Call `changing` before the first change to it."""
        with self._turn():
            for last_chance in (False, True):
                if last_chance or not self._sound:
                    self.follow()
                with self._logs.locked(self.id) as log:
                    if log.position != self.position:
                        if not last_chance and self._is_far_behind(log.position):
                            continue
                        self.follow()
                    yield log
                if log.appended:
                    self._sound = True
                    self._save_if_due()
                return

    def changing(self) -> None:
        self._sound = False

    def append(self, log: LockedLog, entry: Entry) -> None:
        """Log an entry that has been applied."""
        log.append(entry, self.running.next_transfer, self.running.clock)
        self.position = self.position._replace(sequence=self.position.sequence + 1)
        self._note_ids(entry, self.running.next_transfer)

    def record(self, log: LockedLog, entry: AccountsEntry | LabelsEntry) -> None:
        self.changing()
        self.running.apply(entry)
        self.append(log, entry)

    def warm_up(self) -> None:
        """Load the compiled code that a call needs."""
        with self._lock:
            self.candidates([""])
            self.running.rehearse()

    def candidates(self, ids: list[str]) -> list[tuple[int, int]]:
        """Places in `ids`, each with the number of a transfer that may have that id."""
        with self._turn():
            recent, hashed = self._recent_ids, hashes(ids)
            found = [pair for run in self._id_runs.values() for pair in run.candidates(hashed)]
            if not recent.keys().isdisjoint(ids):
                found += [(row, recent[one]) for row, one in enumerate(ids) if one in recent]
            return found

    def save(self) -> None:
        """Make a checkpoint now."""
        self.finish_saving()
        with self._lock:
            self.follow()
            self._start_saving()
        self.finish_saving()

    def finish_saving(self) -> None:
        if self._saving:
            self._saving.join()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """When the database fails one call, those in line fail with it, and not one by one."""
        outages = self._outages
        with self._lock:
            if self._outages != outages:
                raise UnavailableError
            try:
                with storage_errors():
                    yield
            except UnavailableError:
                self._outages += 1
                raise

    def _is_far_behind(self, position: Position) -> bool:
        behind = position.sequence - self.position.sequence
        return behind > _CAUGHT_UP_UNDER_LOCK or position[1:] != self.position[1:]

    def _catch_up(self, head: Head) -> None:
        checkpoint, was_sound, self._sound = head.checkpoint, self._sound, False
        self._id_runs = self.checkpoints.id_runs(checkpoint, self._id_runs)
        due = self.service.settings.checkpoint_transfers
        if (
            not was_sound
            or head.position.generation != self.position.generation
            or checkpoint.next_transfer - self.running.next_transfer > due / 2
        ):
            self.running = self.checkpoints.running(checkpoint, head.setup)
            self._recent_ids: dict[str, int] = {}  # of all transfers since the checkpoint, in order
            replayed = checkpoint.sequence
        else:
            replayed = self.position.sequence

        def entries() -> Iterator[Entry]:
            for logged in self._logs.entries(self.id, replayed, head.position.sequence):
                self._note_ids(logged.entry, logged.next_transfer)
                yield logged.entry

        self.running.replay(entries())
        if len(self._recent_ids) > self.running.next_transfer - checkpoint.next_transfer:
            first = checkpoint.next_transfer
            self._recent_ids = {one: n for one, n in self._recent_ids.items() if n >= first}
        self.position = head.position
        self.setup, self._checkpoint, self._sound = head.setup, checkpoint, True

    def _note_ids(self, entry: Entry, stop: int) -> None:
        if isinstance(entry, TransfersEntry):
            ids = entry.batch.id
            self._recent_ids.update(zip(ids, range(stop - len(ids), stop), strict=True))

    def _save_if_due(self) -> None:
        entries = self.position.sequence - self._checkpoint.sequence
        work = len(self._recent_ids) + _ENTRY_COST * entries
        if work >= self.service.settings.checkpoint_transfers:
            self._start_saving()

    def _start_saving(self) -> None:
        if not (self._saving and self._saving.is_alive()):
            snapshot = Snapshot.of(self.running, self.position.sequence)
            arguments = (snapshot, list(self._recent_ids), self.position)
            self._saving = threading.Thread(target=self._save, args=arguments, daemon=True)
            self._saving.start()

    def _save(self, snapshot: Snapshot, new_ids: list[str], position: Position) -> None:
        """Of several servers that save at once, the first to finish counts."""
        try:
            with suppress(NotFoundError, FileNotFoundError), storage_errors():
                head = self._logs.head(self.id)
                if head.position[1:] != position[1:]:
                    return
                checkpoint = head.checkpoint
                if new_ids:
                    run = IdRun.of(hashes(new_ids), checkpoint.next_transfer)
                    checkpoint = self.checkpoints.with_ids(checkpoint, run)
                checkpoint = self.checkpoints.with_state(checkpoint, snapshot)
                with self._logs.locked(self.id) as log:
                    won = log.position[1:] == position[1:]
                    won = won and self.checkpoints.register(log, checkpoint)
                # After an erasure, the files that were just written may name its accounts.
                if won or log.position.generation != position.generation:
                    self.checkpoints.tidy()
            if self.service.store.resources.find(id=self.id) is None:
                self.service.store.tidy("monitors", self.id)
        except Exception as error:
            as_caller_error(error)
            time.sleep(30)  # no new attempt begins while this thread lives
