"""Runs the work of a job. A task may be run again after a crash, with the same result."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from oddnodes.core.types import Progress, no_progress
from oddnodes.errors import ConflictError, StorageError, UnavailableError
from oddnodes.service import comparisons, experiments, graphs, models, resources, scorings
from oddnodes.service.context import Outcome, Service
from oddnodes.service.erasure import job as erasures
from oddnodes.service.erasure.overtaking import Inputs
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
    "erasures": erasures.run,
}

_SECONDS_BETWEEN_REPORTS = 0.25
_SECONDS_OF_A_SHORT_JOB = 1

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
    with storage_errors():
        while (resource := jobs.find(id=resource_id)) and not resource.finished:
            inputs = Inputs(service.store, resource)
            try:
                return _run(service, resource, task, inputs, show)
            except Exception:
                if not inputs.may_have_gone():
                    raise


def _run(service: Service, resource: Resource, task: int, inputs: Inputs, show: Progress) -> None:
    jobs = service.store.resources
    started, reported_at, reported = time.monotonic(), -_SECONDS_BETWEEN_REPORTS, ""

    def progress(done: float, stage: str) -> None:
        nonlocal reported_at, reported
        show(done, stage)
        now, kind = time.monotonic(), re.sub(r"\d+", "", stage)
        # In a long job, a stage that speaks only once would pass under the name of the last.
        is_new = kind != reported and now - started >= _SECONDS_OF_A_SHORT_JOB
        if is_new or now - reported_at >= _SECONDS_BETWEEN_REPORTS:
            reported_at, reported = now, kind
            with suppress(StorageError), storage_errors():  # the work goes on through an outage
                if not jobs.advance(resource.id, round(float(done), 4), stage):
                    raise ConflictError(f"{resource.id} has been cancelled or deleted.")
                inputs.check()

    jobs.advance(resource.id, 0, resource.stage if resource.progress else "starting")
    outcome = _RUN[resource.kind](service, resource, task, progress)
    # Finished work waits for a database that is away, instead of being done again.
    while outcome:
        with suppress(UnavailableError), storage_errors():
            inputs.check()
            completed = resources.complete(service, resource, outcome, inputs.erasures)
            if completed or not jobs.is_unfinished(resource.id):
                return
        time.sleep(_SECONDS_BETWEEN_REPORTS)
