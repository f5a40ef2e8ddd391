"""Sees each task through to an end, whatever happens to the process that runs it."""

import threading
from contextlib import suppress

from filelock import FileLock, Timeout

from oddnodes.errors import ConflictError, OddnodesError, StorageError
from oddnodes.jobs.child import Child, ChildDiedError
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error
from oddnodes.service.kinds import kind_of
from oddnodes.settings import Settings
from oddnodes.store.failures import storage_errors

_ATTEMPTS = 3

# Allocators keep what a large job has freed; past this, a fresh child is cheaper.
_RETIRE_FROM_BYTES = 2**30


def claim(settings: Settings, worker_id: str) -> FileLock:
    """Two live workers of one id would each take the other's running jobs for abandoned."""
    lock = FileLock(settings.data_dir / "workers" / f"{worker_id}.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ConflictError(
            f"Worker {worker_id!r} is running on this data folder. Each worker needs its own"
            " ODDNODES_WORKER_ID, and only a dead one can be recovered."
        ) from None
    return lock


class Worker:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._claim = claim(service.settings, service.settings.worker_id)
        self._stopping = threading.Event()
        self._idle = [Child(service.settings)]

    def run(self, resource_id: str, task: int) -> bool:
        """False if the worker was stopped first, so that the task is still to do."""
        service = self._service
        while not self._stopping.is_set():
            with suppress(StorageError), storage_errors():
                try:
                    error = self._attempt(resource_id, task)
                except OSError as refusal:  # no process could be started
                    error = as_caller_error(refusal)
                if self._stopping.is_set():
                    break
                if error:
                    resources.fail(service, resource_id, error)
                service.store.tidy(kind_of(resource_id), resource_id)
                return True
            self._stopping.wait(2)  # not even the failure could be recorded
        return False

    def stop(self) -> None:
        self._stopping.set()
        for child in self._idle:
            child.kill()
        self._claim.release()

    def _attempt(self, resource_id: str, task: int) -> OddnodesError | None:
        def wanted() -> bool:
            unfinished = self._service.store.resources.is_unfinished
            return not self._stopping.is_set() and unfinished(resource_id)

        for _ in range(_ATTEMPTS):
            if not wanted():
                return None
            try:
                child = self._idle.pop()
            except IndexError:
                child = Child(self._service.settings)
            try:
                with suppress(ChildDiedError):
                    return child.run(resource_id, task, wanted)
            finally:
                self._put_back(child)
        return OddnodesError(
            f"The job's process died {_ATTEMPTS} times. The usual cause is a lack of memory."
        )

    def _put_back(self, child: Child) -> None:
        if child.memory > _RETIRE_FROM_BYTES or self._stopping.is_set():
            child.kill()
        if child.alive:
            self._idle.append(child)
        elif not self._idle and not self._stopping.is_set():
            self._idle.append(Child(self._service.settings))
