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
# The scheduler lists a worker that is frozen, or whose machine has vanished, for minutes more.
_SECONDS_OF_SILENCE, _SECONDS_SHUNNED = 30, 60


@dataclass(frozen=True)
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
        self._heartbeats: dict[Worker, tuple[float, float]] = {}  # the last, and when we saw it
        self._is_waiting = False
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
                    self._tell(is_waiting=False)
                    return workers
                problem = "has no worker that can be reached and has memory to spare"
            if time.monotonic() > deadline:
                raise ClusterUnavailableError(
                    f"The cluster at {self._settings.cluster} {problem}, after"
                    f" {self._settings.cluster_timeout_seconds:g} seconds. Mend it or unset"
                    " ODDNODES_CLUSTER, and send the request again."
                )
            self._tell(is_waiting=True)
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        raise CancelledError

    def attend(self, worker: Worker, call: Callable[[], Result]) -> Result:
        """Make a call that needs this worker. Dask would wait for ever for one that has gone."""

        def check() -> None:
            if worker not in self._listed():
                raise WorkerLostError

        try:
            with losses():
                return _result_of(call, meanwhile=check)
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
            options = {"timeout": _SECONDS_TO_CONNECT, "direct_to_workers": True}
            self.client = _result_of(
                lambda: Client(self._settings.cluster, **options),
                meanwhile=lambda: self._tell(is_waiting=True),
            )

    def _tell(self, *, is_waiting: bool) -> None:
        if is_waiting or self._is_waiting:
            self._progress(0, "waiting for the cluster" if is_waiting else "running on the cluster")
        self._is_waiting = is_waiting

    def _disconnect(self) -> None:
        if self.client is not None:
            with suppress(WorkerLostError), losses():
                self.client.close(timeout=_SECONDS_BETWEEN_CHECKS)

    def _listed(self) -> list[Worker]:
        """But for those whose heartbeat has stopped, as this machine's clock tells."""
        described, listed = self.client.scheduler_info(n_workers=-1)["workers"], []
        now = time.monotonic()
        for address, one in sorted(described.items()):
            worker = Worker(address, str(one["id"]), one["nthreads"], one["status"] == "running")
            if worker not in self._heartbeats or self._heartbeats[worker][0] != one["last_seen"]:
                self._heartbeats[worker] = one["last_seen"], now
            if now - self._heartbeats[worker][1] < _SECONDS_OF_SILENCE:
                listed.append(worker)
        return listed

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


def _result_of(call: Callable[[], Result], meanwhile: Callable[[], None]) -> Result:
    """On a thread, since Dask's own time limits cancel a call. `meanwhile` may give up on it."""
    outcome: Future[Result] = Future()

    def make() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=make, daemon=True).start()
    while wait([outcome], _SECONDS_BETWEEN_CHECKS).not_done:
        meanwhile()
    return outcome.result()


@contextmanager
def losses() -> Iterator[None]:
    """The ways in which Dask says that a worker, or the scheduler, has gone."""
    try:
        yield
    except (OSError, CancelledError, ClosedClientError, KilledWorker, RuntimeError) as error:
        raise WorkerLostError from error
