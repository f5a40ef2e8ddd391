"""The job's process streams partitions from its disk to the workers, and their results back."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, islice
from typing import Any, Generic
from uuid import uuid4

from oddnodes.cluster import remote
from oddnodes.cluster.link import Link, Worker, losses
from oddnodes.cluster.remote import Answer, Host, Parcel, WorkerLostError
from oddnodes.core.partitions.on_disk import OnDisk
from oddnodes.core.partitions.workspace import Item, Replica, Result
from oddnodes.core.types import Progress
from oddnodes.errors import ClusterUnavailableError
from oddnodes.settings import Settings

_MOST_TRIES = 4
_AHEAD = 2  # partitions for each thread, so that one travels while another is worked on
_MOST_AT_ONCE = 256
_SECONDS_RESIDENT = 0.1


class Cluster(OnDisk):
    def __init__(self, settings: Settings, progress: Progress) -> None:
        super().__init__(settings.data_dir, settings.partition_rows)
        self._link, self._closed = Link(settings, progress), threading.Event()
        threading.Thread(target=self._keep_letting_go, daemon=True).start()

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        tasks, threads = _Tasks(self._link, work), ThreadPoolExecutor(_MOST_AT_ONCE)
        started: deque[Future[Result]] = deque()
        try:
            for item in items:
                started.append(threads.submit(tasks.run, item))
                while len(started) >= _AHEAD * self._lanes():
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def replicated(
        self, make: Callable[[], object], drive: Callable[[list[Replica]], Iterator[Result]]
    ) -> Iterator[Result]:
        given = 0
        for _ in range(_MOST_TRIES):
            with suppress(WorkerLostError), self._replicas(make) as replicas:
                for result in islice(drive(replicas), given, None):
                    given += 1
                    yield result
                return
        raise _too_many_losses()

    def close(self) -> None:
        self._closed.set()
        self._link.close()

    def _keep_letting_go(self) -> None:
        """Else all columns would stay resident, and make this the first process to be killed."""
        while not self._closed.wait(_SECONDS_RESIDENT):
            self.let_go()

    def _lanes(self) -> int:
        return sum(worker.threads for worker in self._link.workers())

    @contextmanager
    def _replicas(self, make: Callable[[], object]) -> Iterator[list[Replica]]:
        replicas = [_RemoteReplica(self._link, worker) for worker in self._link.workers()]
        try:
            for wait in [replica.send("make", Parcel(make)) for replica in replicas]:
                wait()
            yield list(replicas)
        finally:
            for replica in replicas:  # Dask would let go only after the next ones were made
                with suppress(WorkerLostError):
                    replica.send("clear")


class _Tasks(Generic[Item, Result]):
    """Data goes straight to a worker, since the scheduler would have to hold it."""

    def __init__(self, link: Link, work: Callable[[Item], Result]) -> None:
        self._link, self._work, self._lock = link, Parcel(work), threading.Lock()
        self._running: Counter[Worker] = Counter()
        self._given: Counter[Worker] = Counter()
        self._sent_work: dict[Worker, Any] = {}  # it may hold a graph, so it goes once to each
        self._sending: defaultdict[Worker, threading.Lock] = defaultdict(threading.Lock)

    def run(self, item: Item) -> Result:
        for _ in range(_MOST_TRIES):
            with suppress(WorkerLostError), self._least_busy() as worker:
                return self._link.value(worker, partial(self._ask, worker, item))
        raise _too_many_losses()

    @contextmanager
    def _least_busy(self) -> Iterator[Worker]:
        workers = self._link.workers()
        with self._lock:
            worker = min(workers, key=lambda at: (self._running[at] / at.threads, self._given[at]))
            self._running[worker] += 1
            self._given[worker] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._running[worker] -= 1

    def _ask(self, worker: Worker, item: Item) -> Answer:
        client, only = self._link.client, [worker.address]
        with self._sending[worker]:
            work = self._sent_work.get(worker)
            if work is None or work.client is not client or work.status != "finished":
                work = client.scatter(self._work, workers=only, hash=False)
                self._sent_work[worker] = work
        parcel = client.scatter(Parcel(item), workers=only, hash=False)
        key = f"oddnodes-{uuid4().hex}"
        return client.submit(remote.run, work, parcel, key=key, workers=only).result()


class _RemoteReplica:
    def __init__(self, link: Link, worker: Worker) -> None:
        self._link, self._worker, self._turns = link, worker, count()
        self._host = link.attend(worker, self._make_host)

    def start(self, method: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        return self.send("call", next(self._turns), Parcel((method, arguments)))

    def send(self, method: str, *arguments: int | Parcel) -> Callable[[], Any]:
        with losses():
            future = getattr(self._host, method)(*arguments)
        return partial(self._link.value, self._worker, future.result)

    def _make_host(self) -> Any:
        key, only = f"oddnodes-replica-{uuid4().hex}", [self._worker.address]
        self._kept_alive = self._link.client.submit(Host, actor=True, key=key, workers=only)
        return self._kept_alive.result()


def _too_many_losses() -> ClusterUnavailableError:
    return ClusterUnavailableError(
        f"A step of the job lost its Dask worker {_MOST_TRIES} times. The usual cause is a lack of"
        " memory: raise the workers' --memory-limit, or lower ODDNODES_PARTITION_ROWS."
    )
