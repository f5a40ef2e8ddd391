"""Sees each task through to an end, whatever happens to its process or to the database."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from oddnodes.errors import (
    BucketUnavailableError,
    ConflictError,
    OddnodesError,
    StorageError,
    UnavailableError,
)
from oddnodes.jobs.child import ChildDiedError
from oddnodes.jobs.children import Children
from oddnodes.service import named_files, resources
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error
from oddnodes.service.kinds import kind_of
from oddnodes.store.failures import setup_errors, storage_errors
from oddnodes.store.locks import HeldLock
from oddnodes.store.store import Store

Result = TypeVar("Result")

_MOST_DEATHS = 3
_MOST_OUTAGES = 10  # a task that meets more is likely their cause
_SECONDS_BETWEEN_TRIES = 0.5


def claim(store: Store, worker_id: str) -> HeldLock:
    """Two live workers of one id would each take the other's running jobs for abandoned."""
    with setup_errors(store.database.name):
        lock = store.locks.try_take(f"workers/{worker_id}")
    if not lock:
        raise ConflictError(
            f"Worker {worker_id!r} is running on this"
            f" {'data folder' if store.shares_folder else 'database'}. Each worker needs its own"
            " ODDNODES_WORKER_ID, and only a dead one can be recovered."
        )
    return lock


class _StoppedError(Exception):
    """The worker is stopping, and leaves the task for its next start."""


class Worker:
    def __init__(self, service: Service) -> None:
        self._service, self._store = service, service.store
        self._claim = claim(service.store, service.settings.worker_id)
        self._stopping = threading.Event()
        self._children = Children(service.settings)
        self._begun: set[tuple[str, int]] = set()

    def run(self, resource_id: str, task: int) -> bool:
        """False if the worker was stopped first, so that the task is still to do."""
        self._begun.add((resource_id, task))
        try:
            error = self._error_of(resource_id, task)
            self._persist(lambda: self._conclude(resource_id, task, error))
        except _StoppedError:
            return False
        self._begun.discard((resource_id, task))
        return True

    def keep_claim(self) -> None:
        """A restart of Postgres frees the locks that it keeps."""
        try:
            self._claim.check()
        except UnavailableError:
            if not self._stopping.is_set():
                self._claim = claim(self._store, self._service.settings.worker_id)

    def stop(self) -> None:
        begun = list(self._begun)
        self._stopping.set()
        self._children.stop()
        with suppress(StorageError), storage_errors():
            for resource_id, task in begun:  # an orderly stop is not the task's fault
                self._store.attempts.forget(resource_id, task)
        self._claim.release()

    def _error_of(self, resource_id: str, task: int) -> OddnodesError | None:
        if self._persist(lambda: self._store.attempts.begin(resource_id, task)) > _MOST_DEATHS:
            return OddnodesError(
                f"The job's worker died {_MOST_DEATHS} times while it ran. The usual cause is a"
                " lack of memory: give it more, or lower ODDNODES_MAX_JOB_MEMORY_BYTES."
            )
        deaths = outages = 0
        while self._persist(lambda: self._store.resources.is_unfinished(resource_id)):
            try:
                error = self._children.run(resource_id, task, lambda: self._is_wanted(resource_id))
            except ChildDiedError as death:
                if (deaths := deaths + 1) < _MOST_DEATHS:
                    continue
                return OddnodesError(f"The job's process died {deaths} times. {death}")
            except OSError as refusal:  # no process could be started
                return as_caller_error(refusal)
            if not isinstance(error, UnavailableError) or (outages := outages + 1) > _MOST_OUTAGES:
                return error
            if isinstance(error, BucketUnavailableError):
                self._persist(lambda: self._check_buckets(resource_id))
        return None

    def _check_buckets(self, resource_id: str) -> None:
        if self._store.resources.is_unfinished(resource_id):
            self._store.storage.check_writable()
            named_files.check_store(self._service)

    def _is_wanted(self, resource_id: str) -> bool:
        if self._stopping.is_set():
            return False
        with suppress(StorageError), storage_errors():
            return self._store.resources.is_unfinished(resource_id)
        return True  # an outage is no reason to throw work away

    def _conclude(self, resource_id: str, task: int, error: OddnodesError | None) -> None:
        if error:
            resources.fail(self._service, resource_id, error)
        self._store.tidy(kind_of(resource_id), resource_id)
        self._store.attempts.forget(resource_id, task)

    def _persist(self, step: Callable[[], Result]) -> Result:
        """Try until the database and the disk allow it."""
        while not self._stopping.is_set():
            with suppress(StorageError), storage_errors():
                return step()
            self._stopping.wait(_SECONDS_BETWEEN_TRIES)
        raise _StoppedError
