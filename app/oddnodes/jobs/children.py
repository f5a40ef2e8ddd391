"""A worker's processes, which share one limit on memory."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from oddnodes.errors import OddnodesError
from oddnodes.jobs.child import Child
from oddnodes.service.kinds import KINDS, kind_of
from oddnodes.settings import GIB, Settings


class _CrowdedError(Exception):
    """The running tasks together need more memory than the worker may use."""


class _Task(NamedTuple):
    job_id: str
    ended: threading.Event


def _giving_way(job_ids: Sequence[str]) -> int:
    """The place of the newest. One that may be waiting for another goes first, or both would hang.

    >>> _giving_way(["m_1", "g_2"]), _giving_way(["mon_1", "m_2"]), _giving_way(["erase_1", "g_2"])
    (1, 0, 0)
    """
    waits = [KINDS[kind_of(job_id)].waits_for_jobs for job_id in job_ids]
    return max(range(len(waits)), key=lambda place: (waits[place], place))


class Children:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stopped = False
        self._idle = [Child(settings)]
        self._busy: dict[Child, _Task] = {}  # oldest first
        # Allocators keep what a large job has freed; past this, a fresh child is cheaper.
        self._retire_from_bytes = min(GIB, settings.max_job_memory_bytes // 4)

    def run(self, resource_id: str, task: int, wanted: Callable[[], bool]) -> OddnodesError | None:
        """Where memory runs short, one task starts again after the others."""
        while True:
            with suppress(_CrowdedError):
                return self._run_once(resource_id, task, wanted)
            for other in list(self._busy.values()):
                other.ended.wait()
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
            children, tasks = zip(*self._busy.copy().items(), strict=True)
            if len(tasks) > 1 and children[_giving_way([one.job_id for one in tasks])] is child:
                together = sum(one.memory for one in children)
                if together > self._settings.max_job_memory_bytes:
                    raise _CrowdedError
            return wanted()

        self._busy[child] = _Task(resource_id, threading.Event())
        try:
            return child.run(resource_id, task, wanted_and_fits)
        finally:
            self._busy.pop(child).ended.set()
            self._put_back(child)

    def _put_back(self, child: Child) -> None:
        spare = len(self._idle) >= self._settings.worker_processes
        if spare or self._stopped or child.memory > self._retire_from_bytes:
            child.kill()
        if child.alive:
            self._idle.append(child)
        elif not self._idle and not self._stopped:
            self._idle.append(Child(self._settings))
