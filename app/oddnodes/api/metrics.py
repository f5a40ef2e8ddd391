"""Prometheus metrics. Labels hold route templates, and no ids but those of monitors."""

from functools import cache, partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import Scope

from oddnodes.api.lanes import Places
from oddnodes.api.monitor_metrics import MonitorMetrics
from oddnodes.service.operations import Load

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self, queues: list[Places]) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="oddnodes", registry=self.registry)
        gauge = partial(Gauge, namespace="oddnodes", registry=self.registry)
        histogram = partial(Histogram, namespace="oddnodes", registry=self.registry)
        self._requests = histogram(
            "request_seconds", "Time to answer.", ["method", "route", "status"], buckets=_SECONDS
        )
        self.scored = counter("scored_nodes", "Nodes scored by scoring calls.")
        self.alerts = counter("alerts", "Alerts among them.")
        self._jobs = gauge("jobs", "Jobs of all servers, by status.", ["status"])
        self._cached = gauge("cache_bytes", "The size of the loaded models and graphs.")
        self._database_up = gauge("database_up", "Whether the database answered this scrape.")
        waiting = gauge("waiting_calls", "Calls in line for a thread or a download.", ["queue"])
        for queue in queues:
            waiting.labels(queue.work).set_function(partial(getattr, queue, "waiting"))
        self.monitors = MonitorMetrics()
        self.registry.register(self.monitors)
        self._request_series = cache(self._requests.labels)

    def exposition(self, load: Load | None) -> bytes:
        """Without `load`, the database is not answering."""
        self._database_up.set(load is not None)
        self._jobs.clear()
        if load:
            self._cached.set(load.cache_bytes)
            for status, count in load.jobs.items():
                self._jobs.labels(status).set(count)
        return generate_latest(self.registry)

    def observe(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", None)
        method = scope["method"] if route else "other"
        self._request_series(method, route or "other", status).observe(seconds)
