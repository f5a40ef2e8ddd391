"""Runs the work of a job. A task may be run again after a crash, with the same result."""

import time
from collections.abc import Callable
from importlib import import_module

from oddnodes.core.types import Progress, no_progress
from oddnodes.errors import ConflictError
from oddnodes.service.context import Service
from oddnodes.service.resources import WORKER
from oddnodes.store.database import storage_errors

_SECONDS_BETWEEN_REPORTS = 0.25

_HEAVY_MODULES = (
    "oddnodes.ingest.upload",
    "oddnodes.core.model.fitting",
    "oddnodes.core.detectors.fusion.detector",
    "lightgbm",
    "oddnodes.core.change.comparison",
    "oddnodes.core.experiments.trial",
)


def warm_up(interrupted: Callable[[], bool]) -> None:
    """Import what tasks will need, until the first one arrives."""
    for module in _HEAVY_MODULES:
        if not interrupted():
            import_module(module)


def run_task(service: Service, resource_id: str, task: int, show: Progress = no_progress) -> None:
    resources = service.store.resources
    reported_at = -_SECONDS_BETWEEN_REPORTS

    def progress(done: float, stage: str) -> None:
        nonlocal reported_at
        show(done, stage)
        if time.monotonic() - reported_at >= _SECONDS_BETWEEN_REPORTS:
            reported_at = time.monotonic()
            if not resources.advance(resource_id, float(done), stage):
                raise ConflictError(f"{resource_id} has been cancelled or deleted.")

    with storage_errors():
        resource = resources.find(id=resource_id)
        if resource is None or resource.finished:
            return
        resources.advance(resource_id, 0, resource.stage if resource.progress else "starting")
        run = import_module(f"oddnodes.service.{resource.kind}").run
        if outcome := run(service, resource, task, progress):
            resources.finish(resource, "ready", WORKER, progress=1, **outcome._asdict())
