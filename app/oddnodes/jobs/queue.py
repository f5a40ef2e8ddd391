"""The durable queue. Each task is one DBOS workflow, resumed if its worker dies."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS, DBOSClient

from oddnodes.jobs.worker import Worker, claim
from oddnodes.service.context import Service
from oddnodes.store.database import Transaction

_APPLICATION = "oddnodes"
_QUEUE = "tasks"
_WORKFLOW = "run_task"

# DBOS resumes only workflows of its own version, so this must not change with a release.
_WORKFLOW_VERSION = "1"


class DurableQueue:
    def __init__(self, service: Service, *, working: bool) -> None:
        self._working = working
        self._client = DBOSClient(
            system_database_engine=service.store.database.engine, application_name=_APPLICATION
        )

    def enqueue(self, transaction: Transaction, resource_id: str, tasks: int) -> None:
        for task in range(tasks):
            self._client.enqueue_in_transaction(
                transaction,
                {
                    "queue_name": _QUEUE,
                    "workflow_name": _WORKFLOW,
                    "workflow_id": f"{resource_id}-{task}",
                    "app_version": _WORKFLOW_VERSION,
                    # Uploads and fits go between the batches of a long experiment.
                    "priority": 1 if tasks == 1 else 2,
                },
                resource_id,
                task,
            )

    def wake(self) -> None:
        if self._working:
            DBOS.wake_queue(_QUEUE)


@contextmanager
def running_queue(service: Service, *, work: bool) -> Iterator[None]:
    """Give `service` its queue and, with `work`, take tasks from it. One for each process."""
    settings = service.settings
    worker = Worker(service) if work else None
    DBOS(
        config={
            "name": _APPLICATION,
            "system_database_url": service.store.database.url,
            "application_version": _WORKFLOW_VERSION,
            "executor_id": settings.worker_id if work else f"no-worker-{secrets.token_hex(8)}",
            "log_level": "ERROR",
        }
    )
    if worker:
        _register_workflow(worker)
    DBOS.listen_queues([_QUEUE] if work else [])
    try:
        with service.store.setup_lock:
            DBOS.launch()
            if work:
                DBOS.register_queue(
                    _QUEUE,
                    worker_concurrency=settings.worker_processes,
                    polling_interval_sec=0.2,
                    on_conflict="always_update",
                )
        service.queue = DurableQueue(service, working=work)
        yield
    finally:
        if worker:
            worker.stop()
        DBOS.destroy()


def recover(service: Service, worker_id: str) -> int:
    """Put a dead worker's tasks back in the queue, and count them."""
    lock = claim(service.settings, worker_id)
    try:
        with running_queue(service, work=False):
            return len(DBOS.recover_workflows([worker_id]))
    finally:
        lock.release()


def _register_workflow(worker: Worker) -> None:
    @DBOS.step(name="run_in_child")
    async def run_in_child(resource_id: str, task: int) -> None:
        if not await asyncio.to_thread(worker.run, resource_id, task):
            # Returning or raising would be recorded as the task's end. Shutdown cancels this wait.
            await asyncio.Future()

    @DBOS.workflow(name=_WORKFLOW)
    async def run_task(resource_id: str, task: int) -> None:
        await run_in_child(resource_id, task)
        # Our place is free once this workflow's end is recorded.
        asyncio.get_running_loop().call_later(0.02, DBOS.wake_queue, _QUEUE)
