"""How a monitor is doing, from the database alone, so that every server says the same."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oddnodes.core.graph.records import shown_time
from oddnodes.core.learning.drift import Profile
from oddnodes.core.monitoring.entries import TransfersEntry
from oddnodes.errors import NotFoundError
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service
from oddnodes.service.descriptions.monitors import CaseCounts, Drift, WebhookState
from oddnodes.service.monitoring import webhooks
from oddnodes.store.monitors import Head

_DRIFT_FROM, _DRIFT_OVER = 100, 2000  # transfers


@dataclass(frozen=True)
class MonitorStatus:
    model_id: str
    challenger_id: str | None
    cases_per_day: float
    threshold: float
    history_transfers: int
    transfers: int
    clock: str | float | None
    lag_seconds: float | None
    cases: CaseCounts
    drift: Drift | None
    webhook: WebhookState | None


@use_case(Role.SCORE, audited=False)
def of_all(call: Call) -> dict[str, MonitorStatus]:
    """For metrics, so it names no account."""
    found = {}
    for monitor_id in call.service.store.monitors.positions():
        with suppress(NotFoundError):
            found[monitor_id] = of(call.service, monitor_id)
    return found


def of(service: Service, monitor_id: str) -> MonitorStatus:
    store = service.store
    head = store.monitors.head(monitor_id)
    setup, counts = head.setup, store.cases.counts(monitor_id)
    stop, clock = store.monitors.end(monitor_id) or (setup.history_transfers, setup.history_end)
    unit = setup.conventions.unit
    return MonitorStatus(
        model_id=setup.champion.model_id,
        challenger_id=setup.challenger.model_id if setup.challenger else None,
        cases_per_day=setup.cases_per_day,
        threshold=setup.champion.cutoffs.threshold,
        history_transfers=setup.history_transfers,
        transfers=stop - setup.history_transfers,
        clock=shown_time(clock, unit),
        lag_seconds=time.time() - clock if unit == "seconds" else None,
        cases=CaseCounts(open=counts.get("open", 0), closed=counts.get("closed", 0)),
        drift=_drift(service, monitor_id, head, stop),
        webhook=webhooks.state_of(service, monitor_id),
    )


def _drift(service: Service, monitor_id: str, head: Head, stop: int) -> Drift | None:
    lane = head.setup.champion
    first = max(stop - _DRIFT_OVER, lane.since, head.setup.history_transfers)
    if stop - first < _DRIFT_FROM:
        return None
    scores, weights = [], []
    for _, _, entry in service.store.monitors.since(monitor_id, first, head.position.sequence):
        if isinstance(entry, TransfersEntry):
            scores += entry.answers.score
            weights += entry.batch.weight
    rows = np.array([scores, weights], float).T[-_DRIFT_OVER:]
    if len(rows) < _DRIFT_FROM:
        return None
    score, weight = Profile(np.array(lane.deciles), np.array(lane.shares)).stability(rows)
    return Drift(transfers=len(rows), score=score, weight=weight)
