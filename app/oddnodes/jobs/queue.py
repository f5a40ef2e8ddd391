"""The durable queue. Each task is one DBOS workflow, resumed if its worker dies."""

import asyncio
import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from dbos import DBOS, DBOSClient, DBOSConfig, EnqueueOptions
from dbos import error as dbos_errors

from oddnodes.errors import StorageError
from oddnodes.jobs.worker import Worker, claim
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error
from oddnodes.service.kinds import kind_of
from oddnodes.store.database import Transaction
from oddnodes.store.failures import setup_errors, storage_errors
from oddnodes.store.locks import SETUP

_APPLICATION = "oddnodes"
_WORKFLOW = "run_task"

# Each queue has places of its own, so that a long job holds up only jobs of its sort.
_QUEUES = _UPLOADS, _TASKS, _EXPERIMENTS, _MONITORS = "uploads", "tasks", "experiments", "monitors"
_QUEUE_OF_KIND = {
    "graphs": _UPLOADS,
    "feeds": _UPLOADS,
    "experiments": _EXPERIMENTS,
    "monitors": _MONITORS,  # such a job may wait for a fit, so it must not take a fit's place
    "erasures": _MONITORS,  # it waits for other jobs too
}

# DBOS resumes only workflows of its own version, so this must not change with a release.
_WORKFLOW_VERSION = "1"

_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_SECONDS_BETWEEN_REPAIRS = 2


class DurableQueue:
    def __init__(self, service: Service, *, working: bool) -> None:
        self._service = service
        self._working = working
        self._client = DBOSClient(
            system_database_engine=service.store.database.engine,
            application_name=_APPLICATION,
            retry_connection_errors=False,
        )
        self._last_queue = _TASKS
        self._idle_at_last_repair: set[str] = set()

    def enqueue(self, transaction: Transaction, resource_id: str, tasks: int) -> None:
        self._last_queue = _queue_of(resource_id)
        for task in range(tasks):
            options = _options(resource_id, f"{resource_id}-{task}", priority=tasks)
            self._client.enqueue_in_transaction(transaction, options, resource_id, task)

    def wake(self) -> None:
        if self._working:
            DBOS.wake_queue(self._last_queue)

    def repair(self, running: set[str]) -> None:
        """Drop the rows of ended workflows, and enqueue again the tasks that DBOS has let fall.

        It recovers neither a workflow that raised, nor one whose end it failed to record.
        """
        ended = self._list(status=_ENDED, limit=1000)
        mine = self._list(status="PENDING", executor_id=self._service.settings.worker_id)
        idle = mine.keys() - running
        fallen = {name for name, status in ended.items() if status != "SUCCESS"}
        fallen |= idle & self._idle_at_last_repair
        self._idle_at_last_repair = idle
        for name in fallen:
            resource_id, _, task = name.rstrip("+").rpartition("-")
            if self._service.store.resources.is_unfinished(resource_id):
                # An id that follows from the old one lets two workers repair the same task.
                options = _options(resource_id, f"{name}+", priority=1)
                self._client.enqueue(options, resource_id, int(task))
        if obsolete := ended.keys() | fallen:
            self._client.delete_workflows(list(obsolete))

    def _list(self, **wanted: object) -> dict[str, str]:
        found = self._client.list_workflows(
            name=_WORKFLOW,
            load_input=False,
            load_output=False,
            **wanted,  # type: ignore[arg-type]
        )
        return {workflow.workflow_id: workflow.status for workflow in found}


def _queue_of(resource_id: str) -> str:
    return _QUEUE_OF_KIND.get(kind_of(resource_id), _TASKS)


def _options(resource_id: str, workflow_id: str, priority: int) -> EnqueueOptions:
    return {
        "queue_name": _queue_of(resource_id),
        "workflow_name": _WORKFLOW,
        "workflow_id": workflow_id,
        "app_version": _WORKFLOW_VERSION,
        "priority": priority,  # the lowest goes first
    }


@contextmanager
def running_queue(service: Service, *, work: bool) -> Iterator[None]:
    """Give `service` its queue and, with `work`, take tasks from it. One for each process."""
    stopping, running = threading.Event(), set[str]()
    worker = Worker(service) if work else None
    DBOS(config=_configuration(service, work, stopping))
    if worker:
        _register_workflow(worker, running, len(_QUEUES) * service.settings.worker_processes)
    try:
        _launch(service, list(_QUEUES) if work else [])
        service.queue = queue = DurableQueue(service, working=work)
        if worker:
            arguments = (worker, queue, running, stopping)
            threading.Thread(target=_keep_repairing, args=arguments, daemon=True).start()
        yield
    finally:
        stopping.set()
        if worker:
            worker.stop()
        DBOS.destroy()


def recover(service: Service, worker_id: str) -> int:
    """Put a dead worker's tasks back in the queue, and count them."""
    with claim(service.store, worker_id), running_queue(service, work=False):
        return len(DBOS.recover_workflows([worker_id]))


def _configuration(service: Service, work: bool, stopping: threading.Event) -> DBOSConfig:
    database = service.store.database
    configuration: DBOSConfig = {
        "name": _APPLICATION,
        "system_database_url": database.url,
        "application_version": _WORKFLOW_VERSION,
        "executor_id": service.settings.worker_id if work else f"no-worker-{secrets.token_hex(8)}",
        "log_level": "ERROR",
    }
    if not database.embedded:
        # After each failure to connect, DBOS would wait twice as long, up to a minute and a half.
        configuration["system_database_engine"] = database.patient_engine(stopping)
    return configuration


def _launch(service: Service, queues: list[str]) -> None:
    DBOS.listen_queues(queues)
    name = service.store.database.name
    try:
        with setup_errors(name), service.store.locks.take(SETUP):
            DBOS.launch()
            for queue in queues:
                DBOS.register_queue(
                    queue,
                    worker_concurrency=service.settings.worker_processes,
                    polling_interval_sec=0.5,  # `wake` spares local jobs this wait
                    on_conflict="always_update",
                )
    except dbos_errors.DBOSException as error:
        raise StorageError(f"The job queue cannot start in the database {name}: {error}") from error


def _keep_repairing(
    worker: Worker, queue: DurableQueue, running: set[str], stopping: threading.Event
) -> None:
    while not stopping.wait(_SECONDS_BETWEEN_REPAIRS):
        try:
            with storage_errors():
                worker.keep_claim()
                queue.repair(running)
        except Exception as error:
            as_caller_error(error)


def _register_workflow(worker: Worker, running: set[str], places: int) -> None:
    threads = ThreadPoolExecutor(places)

    @DBOS.step(name="run_in_child")
    async def run_in_child(resource_id: str, task: int) -> None:
        loop = asyncio.get_running_loop()
        if not await loop.run_in_executor(threads, worker.run, resource_id, task):
            # Returning or raising would be recorded as the task's end. Shutdown cancels this wait.
            await asyncio.Future()

    @DBOS.workflow(name=_WORKFLOW)
    async def run_task(resource_id: str, task: int) -> None:
        running.add(name := str(DBOS.workflow_id))
        try:
            await run_in_child(resource_id, task)
        finally:
            running.discard(name)
        # Our place is free once this workflow's end is recorded.
        asyncio.get_running_loop().call_later(0.02, DBOS.wake_queue, _queue_of(resource_id))
