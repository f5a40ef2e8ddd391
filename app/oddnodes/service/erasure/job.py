"""An erasure, from its request to its end. Each step can be run again after a kill."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import from_json

from oddnodes.core.erasure.records import in_answer, in_audit_entry, in_request
from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.ids import fold
from oddnodes.core.graph.wording import listing
from oddnodes.core.types import Progress
from oddnodes.errors import ConflictError, NotFoundError, OddnodesError, StorageError
from oddnodes.service import resources
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.holds import NodesSpec
from oddnodes.service.kinds import new_id
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.store.compaction import compact
from oddnodes.store.erasures import read_stand_ins, write_stand_ins
from oddnodes.store.locks import ERASURE, HeldLock
from oddnodes.store.resources import Resource
from oddnodes.store.store import Store
from oddnodes.store.tables import now

_MOST_NAMED = 100
_SECONDS_BETWEEN_TRIES = 0.2


@dataclass(frozen=True)
class ErasureRequest:
    nodes: int  # not even a digest of the ids, which could be guessed from it


@use_case()
def create(call: Call, spec: NodesSpec) -> Resource:
    store = call.service.store
    if refused := _protected(store, spec.nodes):
        count = {"nodes": len({node for ids in refused.values() for node in ids})}
        store.audit.record([call.entry("refused", "erasures", count)])
        told = (
            f"{why}: {listing(list(ids.values()), most=_MOST_NAMED)}."
            for why, ids in refused.items()
        )
        raise ConflictError(f"Nothing was erased. {' '.join(told)}")
    stand_ins, erasure_id = StandIns.draw(spec.nodes), new_id("erasures")
    request = ErasureRequest(len(stand_ins.by_folded_id))
    with store.incoming.receiving(erasure_id) as folder:
        write_stand_ins(folder, stand_ins.by_folded_id)
        return resources.create(
            call, "erasures", request, lambda: resources.Plan(request), erasure_id
        )


def run(service: Service, erasure: Resource, task: int, progress: Progress) -> Outcome:
    store = service.store

    def pause(done: float, stage: str) -> Callable[[], None]:
        def wait() -> None:
            progress(done, stage)
            time.sleep(_SECONDS_BETWEEN_TRIES)

        return wait

    # Their files may name the accounts, and would bring them back.
    while _any_unfinished(store, erasure.created_at, lambda job: job.kind in ("graphs", "feeds")):
        pause(0, "waiting for earlier uploads")()
    while not (lock := store.locks.try_take(ERASURE)):
        pause(0, "waiting for another erasure")()
    try:
        with store.incoming.fetched(erasure.id) as folder:
            ids = read_stand_ins(folder)
        summary = erasure.summary or _swap(service, erasure, ids, lock, progress)  # which sets it
        if ids:
            _rewrite_records(store, StandIns(ids), lock, progress)
            store.incoming.remove(erasure.id)
        # A job that the swap overtook starts again, and its first files go when it ends.
        swapped = now()
        while _any_unfinished(store, swapped, store.files.has_any):
            pause(0.85, "waiting for running jobs")()
        while not _tidy(store, lock):
            pause(0.9, "waiting for a backup")()
        progress(0.95, "compacting the database")
        compact(store.database, pause(0.95, "waiting for readers of the database"))
    except OddnodesError:
        _tidy(store, lock)
        raise
    finally:
        lock.release()
    return Outcome(summary, {})


def _protected(store: Store, nodes: list[str]) -> dict[str, dict[str, str]]:
    """The accounts that may not be erased, by cause, each with how a refusal names it."""
    held = set(map(fold, store.holds.nodes()))
    cases = defaultdict(set)
    for monitor_id, number, transfer in store.erasures.open_case_transfers():
        for end in transfer.ends:
            cases[fold(end.node)].add(str(CaseKey(monitor_id, number)))
    found = {
        "Under a legal hold": {node: repr(node) for node in nodes if fold(node) in held},
        "In an open case": {
            node: f"{node!r} ({', '.join(sorted(cases[fold(node)]))})"
            for node in nodes
            if fold(node) in cases
        },
    }
    return {why: ids for why, ids in found.items() if ids}


def _swap(
    service: Service,
    erasure: Resource,
    ids: dict[str, str] | None,
    lock: HeldLock,
    progress: Progress,
) -> dict[str, int]:
    """Write new files beside the old ones, and then change over to all of them at once."""
    from oddnodes.service.erasure.rewrite import Rewrite, StaleError

    if not ids:
        raise StorageError("The erasure's list of ids is missing. Send the request again.")
    store, rewrite = service.store, Rewrite(service, StandIns(ids))
    while True:
        rewrite.prepare(lambda done, stage: progress(0.7 * done, stage))
        with suppress(StaleError), store.erasures.swapping() as swap:
            lock.check()
            if not store.resources.is_unfinished(erasure.id):
                raise ConflictError(f"{erasure.id} has been cancelled or deleted.")
            if _protected(store, list(ids)):
                raise ConflictError(
                    "Nothing was erased: an account has since come into an open case or under a"
                    " legal hold. Send the request again to see which."
                )
            rewrite.apply(swap)
            swap.resource(erasure.id, summary=(summary := {"found": len(rewrite.found)}))
            break
    rewrite.tidy_deleted()
    return summary


def _rewrite_records(store: Store, stand_ins: StandIns, lock: HeldLock, progress: Progress) -> None:
    for resource in store.erasures.resources():
        progress(0.75, "rewriting records")
        key = resource.idempotency_key
        new = {
            "request": in_request(resource.request, stand_ins),
            "summary": in_request(resource.summary, stand_ins),
            "error": in_answer(resource.error, stand_ins),
            "idempotency_key": key if key and stand_ins.in_any_text(key) == key else None,
        }
        if changed := {name: one for name, one in new.items() if one != getattr(resource, name)}:
            if "request" in changed:
                changed |= {"fingerprint": None, "idempotency_key": None}
            lock.check()
            store.erasures.rewrite_resource(resource.id, **changed)
    for details in store.erasures.audit_details():
        progress(0.8, "rewriting the audit trail")
        if changes := erased_details(details, stand_ins):
            lock.check()
            store.erasures.rewrite_audit(changes)


def erased_details(details: dict[int, str], stand_ins: StandIns) -> dict[int, object]:
    """Of the audit entries that name one of the accounts, by id."""
    ids, texts = list(details), list(details.values())
    return {
        ids[row]: new
        for row in stand_ins.rows_that_may_name(texts)
        if (new := in_audit_entry(old := from_json(texts[row]), stand_ins)) != old
    }


def _tidy(store: Store, lock: HeldLock) -> bool:
    """Of every resource, since an earlier attempt may have left its files too."""
    store.sweep()
    for resource in store.erasures.resources():
        lock.check()  # or these could be another erasure's new files
        if (resource.kind, resource.status) != ("monitors", "ready"):
            if not store.tidy(resource.kind, resource.id):
                return False
            continue
        with suppress(NotFoundError), store.monitors.locked(resource.id):
            if not store.tidy(resource.kind, resource.id):
                return False
    return not store.resources.discarded()


def _any_unfinished(store: Store, before: str, test: Callable[[Resource], bool]) -> bool:
    jobs = store.erasures.resources(unfinished=True)
    return any(job.created_at < before and test(job) for job in jobs)
