"""Lets audit entries, finished jobs and monitors' transfers expire, where the settings ask."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache

from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.wording import DAY
from oddnodes.core.monitoring.entries import Entry, TransfersEntry
from oddnodes.errors import NotFoundError
from oddnodes.service.context import Service
from oddnodes.service.erasure.job import erased_details
from oddnodes.service.faults import as_caller_error, storage_errors
from oddnodes.store import audit
from oddnodes.store.locks import ERASURE, HeldLock
from oddnodes.store.resources import Resource
from oddnodes.store.store import Store

_KEY = "(retention)"  # no key can be called this
_SECONDS_BETWEEN_ROUNDS = 3600
_ENTRIES_AT_ONCE = 100


def expire_for_ever(service: Service) -> None:
    settings = service.settings
    while settings.keep_audit_days or settings.keep_jobs_days or settings.keep_transfers_days:
        try:
            with storage_errors():
                expire(service)
        except Exception as error:
            as_caller_error(error)
        time.sleep(_SECONDS_BETWEEN_ROUNDS)


def expire(service: Service) -> None:
    """One round, unless an erasure or another server's round is under way."""
    settings, store = service.settings, service.store
    if not (lock := store.locks.try_take(ERASURE)):
        return
    with lock:
        if days := settings.keep_audit_days:
            _expire_audit(store, _days_ago(days))
        if days := settings.keep_jobs_days:
            _expire_jobs(store, _days_ago(days))
        if days := settings.keep_transfers_days:
            for monitor_id in store.monitors.positions():
                with suppress(NotFoundError):
                    _expire_transfers(service, monitor_id, days, lock)


def _days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="microseconds")


def _expire_audit(store: Store, before: str) -> None:
    count, search_for = 0, cache(StandIns.draw)
    for details in store.erasures.audit_details(before):
        held = search_for(frozenset(store.holds.nodes()))  # read anew: a new hold counts at once
        naming_held = erased_details(details, held) if held.by_folded_id else {}
        if expired := details.keys() - naming_held.keys():
            if not count:  # first, so that it is the newest
                store.audit.record([audit.Entry(_KEY, "expire", "audit", {"before": before})])
            store.expiry.delete_audit_entries(expired)
            count += len(expired)


def _expire_jobs(store: Store, before: str) -> None:
    @cache
    def has_any(graph_id: str, nodes: frozenset[str]) -> bool:
        graph, held = store.resources.find(id=graph_id), StandIns.draw(nodes)
        ids = store.graphs.parts(graph).parts.ids if graph and graph.files else ()
        return any(len(held.nodes_in(part)) for part in ids)

    def is_held(job: Resource) -> bool:
        nodes = frozenset(store.holds.nodes())
        graphs = [
            each for each in (job, *store.erasures.inputs_of(job.id)) if each.kind == "graphs"
        ]
        return bool(nodes) and any(has_any(graph.id, nodes) for graph in graphs)

    for job_id in store.expiry.finished_before(before):
        job = store.resources.find(id=job_id) if store.expiry.is_idle(job_id) else None
        entry = audit.Entry(_KEY, "expire", job_id, {})
        if job and not is_held(job) and store.expiry.delete_if_idle(job, entry):
            store.discard_files(job.kind, job.id)


def _expire_transfers(service: Service, monitor_id: str, days: float, lock: HeldLock) -> None:
    from oddnodes.core.monitoring.watchlist import LOOK_BACK_DAYS
    from oddnodes.service.monitoring.replica import replica_of

    store = service.store
    conventions = store.monitors.head(monitor_id).setup.conventions
    if (end := store.monitors.end(monitor_id)) is None:
        return
    clock, day = end[1], conventions.day
    too_old = time.time() - days * DAY if conventions.unit == "seconds" else clock - days * day
    # A new case can take in any transfer of the last LOOK_BACK_DAYS.
    due = store.expiry.log_due(monitor_id, min(too_old, clock - (LOOK_BACK_DAYS + 1) * day))
    if not due:
        return
    replica = replica_of(service, monitor_id)
    # A restart replays what came after the checkpoint, and must come to the state of the others.
    if store.monitors.head(monitor_id).checkpoint.sequence < due[-1]:
        replica.save()
    due = range(due.start, min(due.stop, store.monitors.head(monitor_id).checkpoint.sequence + 1))
    count = 0
    for first in due[::_ENTRIES_AT_ONCE]:
        searched = range(first, min(first + _ENTRIES_AT_ONCE, due.stop))
        held = {replica.running.accounts.find(node) for node in store.holds.nodes()}
        changed: dict[int, Entry] = {}
        for sequence, stop, entry in store.monitors.entries(monitor_id, first - 1, searched[-1]):
            if isinstance(entry, TransfersEntry):
                batch, start = entry.batch, stop - len(entry.batch)
                kept = {number - start for number in store.cases.holding(monitor_id, start, stop)}
                if rows := set(batch.unexpired_rows()) - kept - set(batch.rows_of(held)):
                    changed[sequence], count = entry.expired(rows), count + len(rows)
        lock.check()
        store.expiry.rewrite_log(monitor_id, changed, searched)
    if count:
        store.audit.record([audit.Entry(_KEY, "expire", monitor_id, {"transfers": count})])
