"""Runs the work of a job. A task may be run again after a crash, with the same result."""

import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from oddnodes.core.types import Progress, no_progress
from oddnodes.errors import ConflictError, StorageError, UnavailableError
from oddnodes.service import comparisons, experiments, graphs, models, resources, scorings
from oddnodes.service.context import Outcome, Service
from oddnodes.service.monitoring import changeovers, feeds, monitors
from oddnodes.store.failures import storage_errors
from oddnodes.store.resources import Kind, Resource

# Each runs one task of a job. Only the task that ends the job gives an outcome.
_RUN: dict[Kind, Callable[[Service, Resource, int, Progress], Outcome | None]] = {
    "graphs": graphs.run,
    "models": models.run,
    "scorings": scorings.run,
    "comparisons": comparisons.run,
    "experiments": experiments.run,
    "monitors": monitors.run,
    "feeds": feeds.run,
    "changeovers": changeovers.run,
}

_SECONDS_BETWEEN_REPORTS = 0.25

_HEAVY_MODULES = (
    "oddnodes.ingest.upload",
    "pyarrow.parquet",
    "oddnodes.core.model.snapshot",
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
    jobs = service.store.resources
    reported_at = -_SECONDS_BETWEEN_REPORTS

    def progress(done: float, stage: str) -> None:
        nonlocal reported_at
        show(done, stage)
        if time.monotonic() - reported_at >= _SECONDS_BETWEEN_REPORTS:
            reported_at = time.monotonic()
            with suppress(StorageError), storage_errors():  # the work goes on through an outage
                if not jobs.advance(resource_id, float(done), stage):
                    raise ConflictError(f"{resource_id} has been cancelled or deleted.")

    with storage_errors():
        resource = jobs.find(id=resource_id)
        if resource is None or resource.finished:
            return
        jobs.advance(resource_id, 0, resource.stage if resource.progress else "starting")
        if outcome := _RUN[resource.kind](service, resource, task, progress):
            _complete_when_possible(service, resource, outcome)


def _complete_when_possible(service: Service, resource: Resource, outcome: Outcome) -> None:
    """Finished work waits for a database that is away, instead of being done again."""
    while True:
        with suppress(UnavailableError), storage_errors():
            return resources.complete(service, resource, outcome)
        time.sleep(_SECONDS_BETWEEN_REPORTS)
