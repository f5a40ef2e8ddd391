"""A job's connection to the scheduler, and its knowledge of the workers."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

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

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_CHECKS = 1
_WORKING = ("running", "paused")  # a worker pauses while it is short of memory


class Link:
    """For any thread."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self._lock, self._is_closed = threading.Lock(), False
        self._client: Any = None
        self._prepared: set[tuple[str, str]] = set()

    @property
    def client(self) -> Any:
        """Once `workers` has been called."""
        return self._client

    def workers(self) -> dict[str, int]:
        """The threads of each, by its address. Waits until there is one."""
        deadline = time.monotonic() + self._settings.cluster_timeout_seconds
        while not self._is_closed:
            problem = "does not answer"
            with self._lock, suppress(WorkerLostError), losses():
                if workers := self._ready_workers():
                    return workers
                problem = "has no workers"
            if time.monotonic() > deadline:
                raise ClusterUnavailableError(
                    f"The cluster at {self._settings.cluster} {problem}, after"
                    f" {self._settings.cluster_timeout_seconds:g} seconds. Start it or unset"
                    " ODDNODES_CLUSTER, and send the request again."
                )
            self._progress(0, "waiting for the cluster")
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        raise CancelledError

    def result(self, future: Any, worker: str) -> Any:
        """Work is bound to its worker, and would wait for ever for one that has gone."""
        while True:
            with losses():
                with suppress(TimeoutError):
                    return future.result(_SECONDS_BETWEEN_CHECKS)
                if worker not in self._client.nthreads():
                    raise WorkerLostError

    def value(self, future: Any, worker: str) -> Any:
        answer: Answer = self.result(future, worker)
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

    def _ready_workers(self) -> dict[str, int]:
        if self._client is None or self._client.status != "running":
            self._disconnect()
            self._client = Client(
                self._settings.cluster, timeout=_SECONDS_TO_CONNECT, direct_to_workers=True
            )
        described = self._client.scheduler_info(n_workers=-1)["workers"]
        workers = {at: one for at, one in described.items() if one["status"] in _WORKING}
        # A worker that was restarted may have the address that it had.
        for known in {(at, one["id"]) for at, one in workers.items()} - self._prepared:
            self._prepare(known[0])
            self._prepared.add(known)
        return {address: one["nthreads"] for address, one in sorted(workers.items())}

    def _prepare(self, worker: str) -> None:
        try:
            releases = self._client.run(remote.prepare, workers=[worker])
        except ImportError:
            releases = {}
        if releases.get(worker) != remote.release():
            raise ClusterUnavailableError(
                f"The Dask worker at {worker} does not have this release of oddnodes. Install the"
                " same one on every worker, and restart them."
            )

    def _disconnect(self) -> None:
        if self._client is not None:
            with suppress(WorkerLostError), losses():
                self._client.close(timeout=_SECONDS_BETWEEN_CHECKS)


@contextmanager
def losses() -> Iterator[None]:
    """The ways in which Dask says that a worker, or the scheduler, has gone."""
    try:
        yield
    except (OSError, CancelledError, ClosedClientError, KilledWorker, RuntimeError) as error:
        raise WorkerLostError from error
