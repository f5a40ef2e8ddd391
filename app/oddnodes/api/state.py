"""What the routes of one server share."""

from functools import partial

from oddnodes import machine
from oddnodes.api.lanes import DatabaseLane, Lane, Places
from oddnodes.api.metrics import Metrics
from oddnodes.api.waiting import JobWatcher
from oddnodes.service import keys, operations
from oddnodes.service.access import Caller
from oddnodes.service.audit_writer import AuditWriter
from oddnodes.service.context import Service


class ApiState:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.reads_are_local = operations.reads_are_local(service)
        cores, seconds = machine.cores(), service.settings.look_up_timeout_seconds
        self.brief = DatabaseLane("look-ups", 8, 1024, seconds)
        self.live = Lane("live calls", max(2, cores), 256)
        self.ordinary = Lane("calls", 16, 1024)
        self.heavy = Lane("heavy calls", max(2, cores // 2), 64)
        self.downloads = Places("downloads", service.settings.max_downloads, 64)
        self.large_bodies = Places("large requests", 2, 64)
        self._probes = DatabaseLane("probes", 1, 16, seconds)
        self._storage_probes = Lane("probes of storage", 2, 16)
        self.audit = AuditWriter(service, DatabaseLane("audit entries", 1, 1, seconds).run)
        self.jobs = JobWatcher(lambda: self.brief.run(partial(operations.unfinished_jobs, service)))
        self.metrics = Metrics([self.live, self.ordinary, self.heavy, self.downloads])

    async def identify(self, key: str) -> Caller:
        if caller := keys.configured_caller(self.service, key):
            return caller
        if self.reads_are_local:
            return keys.stored_caller(self.service, key)
        return await self.brief.run(partial(keys.stored_caller, self.service, key))

    async def check_readiness(self) -> None:
        await self._probes.run(partial(operations.check_readiness, self.service))
        await self._storage_probes.run(partial(operations.check_storage, self.service))
