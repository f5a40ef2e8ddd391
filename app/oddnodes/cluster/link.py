"""A job's connection to the scheduler, and its knowledge of the workers."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from oddnodes.cluster import remote
from oddnodes.cluster.remote import Answer, WorkerLostError
from oddnodes.core.types import Progress
from oddnodes.errors import ClusterUnavailableError, LimitError, OddnodesError
from oddnodes.settings import Settings

try:
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
except ImportError:
    raise OddnodesError("ODDNODES_CLUSTER needs `pip install 'oddnodes[cluster]'`.") from None

Result = TypeVar("Result")

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_CHECKS = 1
_SECONDS_SHUNNED = 60  # the scheduler lists a machine that has vanished for minutes more


@dataclass(frozen=True, order=True)
class Worker:
    address: str
    id: str  # one that was restarted may have the address that it had
    threads: int = field(compare=False)
    is_running: bool = field(compare=False)  # it pauses while it is short of memory


class Link:
    """For any thread."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self._lock, self._is_closed = threading.Lock(), False
        self._prepared: set[Worker] = set()
        self._lost_at: dict[Worker, float] = {}
        self.client: Any = None  # until `workers` is called

    def workers(self) -> list[Worker]:
        """Those that can take work. Waits until there is one."""
        deadline = time.monotonic() + self._settings.cluster_timeout_seconds
        while not self._is_closed:
            problem = "does not answer"
            with self._lock, suppress(WorkerLostError):
                with losses():
                    self._connect()
                    listed = self._listed()
                if workers := self._usable(listed):
                    return workers
                problem = "has no worker that can be reached and has memory to spare"
            if time.monotonic() > deadline:
                raise ClusterUnavailableError(
                    f"The cluster at {self._settings.cluster} {problem}, after"
                    f" {self._settings.cluster_timeout_seconds:g} seconds. Mend it or unset"
                    " ODDNODES_CLUSTER, and send the request again."
                )
            self._progress(0, "waiting for the cluster")
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        raise CancelledError

    def attend(self, worker: Worker, call: Callable[[], Result]) -> Result:
        """Make a call that needs this worker. Dask would wait for ever for one that has gone."""
        outcome: Future[Result] = Future()

        def make() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        threading.Thread(target=make, daemon=True).start()
        try:
            with losses():
                while wait([outcome], _SECONDS_BETWEEN_CHECKS).not_done:
                    if worker not in self._listed():
                        raise WorkerLostError
                return outcome.result()
        except WorkerLostError:
            self._lost_at[worker] = time.monotonic()
            raise

    def value(self, worker: Worker, ask: Callable[[], Answer]) -> Any:
        answer = self.attend(worker, ask)
        if answer.error:
            raise answer.error
        # The default is a share of this machine's memory, which says nothing of a worker's.
        is_set = "max_job_memory_bytes" in self._settings.model_fields_set
        if is_set and answer.memory > (most := self._settings.max_job_memory_bytes):
            raise LimitError(
                f"On a Dask worker, the job needs more than the {most:,} bytes that"
                " ODDNODES_MAX_JOB_MEMORY_BYTES allows."
            )
        return answer.value

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            self._disconnect()

    def _connect(self) -> None:
        if self.client is None or self.client.status != "running":
            self._disconnect()
            self._lost_at.clear()
            self.client = Client(
                self._settings.cluster, timeout=_SECONDS_TO_CONNECT, direct_to_workers=True
            )

    def _disconnect(self) -> None:
        if self.client is not None:
            with suppress(WorkerLostError), losses():
                self.client.close(timeout=_SECONDS_BETWEEN_CHECKS)

    def _listed(self) -> list[Worker]:
        described = self.client.scheduler_info(n_workers=-1)["workers"]
        return sorted(
            Worker(address, str(one["id"]), one["nthreads"], one["status"] == "running")
            for address, one in described.items()
        )

    def _usable(self, listed: list[Worker]) -> list[Worker]:
        usable, since = [], time.monotonic() - _SECONDS_SHUNNED
        for worker in listed:
            if worker.is_running and self._lost_at.get(worker, since) <= since:
                with suppress(WorkerLostError):
                    self._prepare(worker)
                    usable.append(worker)
        return usable

    def _prepare(self, worker: Worker) -> None:
        if worker in self._prepared:
            return
        releases = {}
        with suppress(ImportError):
            releases = self.attend(
                worker, lambda: self.client.run(remote.prepare, workers=[worker.address])
            )
        if releases.get(worker.address) != remote.release():
            raise ClusterUnavailableError(
                f"The Dask worker at {worker.address} does not have this release of oddnodes."
                " Install the same one on every worker, and restart them."
            )
        self._prepared.add(worker)


@contextmanager
def losses() -> Iterator[None]:
    """The ways in which Dask says that a worker, or the scheduler, has gone."""
    try:
        yield
    except (OSError, CancelledError, ClosedClientError, KilledWorker, RuntimeError) as error:
        raise WorkerLostError from error
