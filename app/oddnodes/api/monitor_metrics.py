"""Each monitor's metrics. They come from the database, so all servers give the same."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from oddnodes.service.monitoring.status import MonitorStatus


class MonitorMetrics(Collector):
    def __init__(self) -> None:
        self.statuses: dict[str, MonitorStatus] = {}

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(
                f"oddnodes_monitor_{name}", meaning, labels=["monitor", *labels]
            )

        transfers = CounterMetricFamily(
            "oddnodes_monitor_transfers", "Transfers taken.", labels=["monitor"]
        )
        lag = gauge("lag_seconds", "From the latest transfer's time to now.")
        open_cases = gauge("open_cases", "Cases that await a decision.")
        drift = gauge("drift", "Population stability of the latest transfers.", "of")
        waiting = gauge("waiting_events", "Events that the webhook has not yet taken.")
        for monitor_id, status in self.statuses.items():
            transfers.add_metric([monitor_id], status.transfers)
            open_cases.add_metric([monitor_id], status.cases.open)
            if status.lag_seconds is not None:
                lag.add_metric([monitor_id], status.lag_seconds)
            if status.drift:
                drift.add_metric([monitor_id, "score"], status.drift.score)
                drift.add_metric([monitor_id, "weight"], status.drift.weight)
            if status.webhook:
                waiting.add_metric([monitor_id], status.webhook.waiting)
        yield from (transfers, lag, open_cases, drift, waiting)
