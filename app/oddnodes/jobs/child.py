"""The process that does a task's CPU work, so that the server stays quick and can kill it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from oddnodes import machine
from oddnodes.errors import LimitError, OddnodesError, StorageError
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error
from oddnodes.service.tasks import run_task, warm_up
from oddnodes.settings import Settings
from oddnodes.store.failures import storage_errors
from oddnodes.store.store import Store

_SECONDS_BETWEEN_CHECKS = 0.1
_PATIENCE_SECONDS = 600


class ChildDiedError(Exception):
    """The process ended in the middle of a task. The message says what is known of the cause."""


class Child:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # these ignore a CPU quota
            os.environ.setdefault(variable, str(machine.cores()))
        # A forked child would inherit locks that LightGBM and numba wait on for ever.
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(settings, far_end), daemon=True)
        self._process.start()
        far_end.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    @property
    def memory(self) -> int:
        try:
            return machine.held_bytes(self._process.pid)
        except psutil.NoSuchProcess:
            return 0

    def run(self, resource_id: str, task: int, wanted: Callable[[], bool]) -> OddnodesError | None:
        """Wait for the task and return its error. Kill it if it passes a limit or is unwanted."""
        deadline = time.monotonic() + self._settings.max_job_seconds
        unwanted_checks = 0
        try:
            self._pipe.send((resource_id, task))
            while not self._pipe.poll(_SECONDS_BETWEEN_CHECKS):
                # One check of grace, since a task's last act is to mark its own job ready.
                unwanted_checks += not wanted()
                if (error := self._passed_limit(deadline)) or unwanted_checks > 1:
                    self.kill()
                    return error
            return self._pipe.recv()
        except BaseException as error:
            if died := isinstance(error, EOFError | ConnectionError):
                self._process.join(1)  # for its own exit code
            self.kill()
            if died:
                raise ChildDiedError(self._cause_of_death()) from error
            raise

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def _cause_of_death(self) -> str:
        if self._process.exitcode == -signal.SIGKILL:
            return "The usual cause is a lack of memory."
        return f"Its exit code was {self._process.exitcode}. See the worker's log."

    def _passed_limit(self, deadline: float) -> LimitError | None:
        limits = self._settings
        if self.memory > limits.max_job_memory_bytes:
            return LimitError(
                f"The job needs more than the {limits.max_job_memory_bytes:,} bytes that"
                " ODDNODES_MAX_JOB_MEMORY_BYTES allows."
            )
        if time.monotonic() > deadline:
            return LimitError(
                f"The job needs more than the {limits.max_job_seconds:,} seconds that"
                " ODDNODES_MAX_JOB_SECONDS allows."
            )
        return None


def _serve(settings: Settings, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(AttributeError, OSError):  # not every system has it, or allows it
        os.nice(10)  # calls that someone waits on come first
    # Nobody waits on a job's statements, and its own time limit ends one that hangs.
    settings = settings.model_copy(update={"database_timeout_seconds": _PATIENCE_SECONDS})
    service = Service(settings, Store(settings, patience=_PATIENCE_SECONDS))
    with suppress(ImportError, OSError):  # the task that needs the library will report it
        warm_up(interrupted=pipe.poll)
    gc.freeze()
    while True:
        try:
            resource_id, task = pipe.recv()
        except EOFError:
            return
        pipe.send(_error_of_task(service, resource_id, task))
        # An idle child must not keep a deleted file mapped, and so on disk.
        service.store.cache.clear()
        gc.collect()


def _error_of_task(service: Service, resource_id: str, task: int) -> OddnodesError | None:
    try:
        run_task(service, resource_id, task)
    except MemoryError:
        return OddnodesError("The job ran out of memory. Run it on a worker that has more.")
    except Exception as error:
        # A job that was cancelled or deleted trips over its missing files, which is no fault.
        with suppress(StorageError), storage_errors():
            if not service.store.resources.is_unfinished(resource_id):
                return None
        return as_caller_error(error)
    return None


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
