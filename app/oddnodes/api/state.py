"""What the routes of one server share."""

from collections.abc import Callable
from typing import Concatenate

from starlette.concurrency import run_in_threadpool

from oddnodes.api.metrics import Metrics
from oddnodes.service import operations
from oddnodes.service.access import Arguments, Result
from oddnodes.service.audit_writer import AuditWriter
from oddnodes.service.context import Service


class ApiState:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.audit = AuditWriter(service)
        self.metrics = Metrics()
        self.reads_are_local = operations.reads_are_local(service)

    async def without_caller(
        self,
        function: Callable[Concatenate[Service, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """For the few rows that are read before anyone is known: a key's holder, and readiness."""
        if self.reads_are_local:
            return function(self.service, *args, **kwargs)
        return await run_in_threadpool(function, self.service, *args, **kwargs)
