"""A worker's processes, which share one limit on memory."""

import threading
from collections.abc import Callable
from contextlib import suppress

from oddnodes.errors import OddnodesError
from oddnodes.jobs.child import Child
from oddnodes.settings import GIB, Settings


class _CrowdedError(Exception):
    """The running tasks together need more memory than the worker may use."""


class Children:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stopped = False
        self._idle = [Child(settings)]
        self._busy: dict[Child, threading.Event] = {}  # oldest task first; set at its end
        # Allocators keep what a large job has freed; past this, a fresh child is cheaper.
        self._retire_from_bytes = min(GIB, settings.max_job_memory_bytes // 4)

    def run(self, resource_id: str, task: int, wanted: Callable[[], bool]) -> OddnodesError | None:
        """Where memory runs short, the newest task starts again after the others."""
        while True:
            with suppress(_CrowdedError):
                return self._run_once(resource_id, task, wanted)
            for ended in list(self._busy.values()):
                ended.wait()
            if not wanted():
                return None

    def stop(self) -> None:
        self._stopped = True
        for child in self._idle:
            child.kill()

    def _run_once(
        self, resource_id: str, task: int, wanted: Callable[[], bool]
    ) -> OddnodesError | None:
        try:
            child = self._idle.pop()
        except IndexError:
            child = Child(self._settings)

        def wanted_and_fits() -> bool:
            *older, newest = list(self._busy)
            if older and newest is child:
                together = child.memory + sum(other.memory for other in older)
                if together > self._settings.max_job_memory_bytes:
                    raise _CrowdedError
            return wanted()

        self._busy[child] = threading.Event()
        try:
            return child.run(resource_id, task, wanted_and_fits)
        finally:
            self._busy.pop(child).set()
            self._put_back(child)

    def _put_back(self, child: Child) -> None:
        spare = len(self._idle) >= self._settings.worker_processes
        if spare or self._stopped or child.memory > self._retire_from_bytes:
            child.kill()
        if child.alive:
            self._idle.append(child)
        elif not self._idle and not self._stopped:
            self._idle.append(Child(self._settings))
