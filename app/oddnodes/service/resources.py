"""What graphs, models, scorings, comparisons and experiments have in common."""

import hashlib
import json
import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

from oddnodes import errors
from oddnodes.core.types import Plain
from oddnodes.errors import BusyError, ConflictError, NotFoundError, OddnodesError
from oddnodes.service.context import Origin, Service
from oddnodes.store.database import Page, Transaction
from oddnodes.store.resources import Kind, Resource

# The audit trail's name for what a worker does. No key can be called this.
WORKER = "(worker)"


class Plan(NamedTuple):
    """A checked request, with names resolved to ids."""

    request: Plain
    needs: Sequence[Resource] = ()
    tasks: int = 1


def new_id(kind: Kind) -> str:
    return f"{kind[0]}_{secrets.token_hex(10)}"


def create(
    service: Service,
    origin: Origin,
    kind: Kind,
    asked: Plain,
    plan: Callable[[], Plan],
    resource_id: str | None = None,
) -> Resource:
    """Add a resource and its job, unless this is a retry of the request `asked`."""
    fingerprint = hashlib.sha256(json.dumps([kind, asked], sort_keys=True).encode()).hexdigest()
    resource_id = resource_id or new_id(kind)
    # A refused insert has lost a race, whose winner the next round's checks see and name.
    for _ in range(3):
        if first := _first_attempt(service, origin, fingerprint):
            return first
        check_room_in_queue(service)
        request, needs, tasks = plan()
        resource = Resource(
            resource_id,
            kind,
            origin.key,
            request,
            idempotency_key=origin.idempotency_key,
            fingerprint=fingerprint,
        )

        def enqueue(transaction: Transaction, tasks: int = tasks) -> None:
            if service.queue:
                service.queue.enqueue(transaction, resource_id, tasks)

        if service.store.resources.add(resource, {needed.id for needed in needs}, enqueue):
            if service.queue:
                service.queue.wake()
            return resource
    raise ConflictError("Other requests are changing the same resources. Try again.")


def check_room_in_queue(service: Service) -> None:
    most = service.settings.max_queued_jobs
    if service.store.resources.count("queued") >= most:
        raise BusyError(f"{most} jobs are waiting, the most that ODDNODES_MAX_QUEUED_JOBS allows.")


def _first_attempt(service: Service, origin: Origin, fingerprint: str) -> Resource | None:
    if origin.idempotency_key is None:
        return None
    first = service.store.resources.find(
        created_by=origin.key, idempotency_key=origin.idempotency_key
    )
    if first and first.fingerprint != fingerprint:
        raise ConflictError(
            f"This Idempotency-Key created {first.id} from another request. Use a new key."
        )
    return first


def get(service: Service, kind: Kind | None, reference: str) -> Resource:
    """By id or, for a model, by name. Without a kind, any job."""
    resource_id = service.store.names.resolve(reference) if kind == "models" else reference
    resource = service.store.resources.find(id=resource_id) if resource_id else None
    if resource is None or kind not in (None, resource.kind):
        collection = kind or "jobs"
        raise NotFoundError(f"There is no {collection[:-1]} {reference!r}. See /v1/{collection}.")
    return resource


def get_ready(service: Service, kind: Kind, reference: str) -> Resource:
    resource = get(service, kind, reference)
    if resource.status != "ready":
        way_out = "Create it again" if resource.finished else "Wait for it with GET ...?wait=60"
        raise ConflictError(f"{resource.id} is {resource.status}, not ready. {way_out}.")
    return resource


def page(service: Service, kind: Kind | None, status: str | None, offset: int, limit: int) -> Page:
    found, total = service.store.resources.page(offset, limit, kind=kind, status=status)
    show = describe_job if kind is None else lambda resource: describe(service, resource)
    return Page([show(resource) for resource in found], total)


def describe_job(resource: Resource) -> Plain:
    shown = ("id", "kind", "status", "progress", "stage", "created_at", "finished_at", "created_by")
    error = resource.error and resource.error["detail"]
    return {name: getattr(resource, name) for name in shown} | {"error": error}


def describe(service: Service, resource: Resource) -> Plain:
    description = resource.request | resource.summary | describe_job(resource)
    if resource.kind == "models":
        names = service.store.names.of(resource.id)
        description |= {"name": next(iter(names), None), "names": names}
    return description


def delete(service: Service, key: str, resource: Resource) -> None:
    """A running job notices that its row is gone, stops, and removes what it wrote meanwhile."""
    service.store.resources.delete(resource, key)
    service.store.discard_files(resource.kind, resource.id)


def cancel(service: Service, key: str, job_id: str) -> Resource:
    job = get(service, None, job_id)
    service.store.resources.finish(job, "cancelled", key)
    service.store.tidy(job.kind, job.id)
    job = get(service, None, job_id)
    if job.status != "cancelled":
        raise ConflictError(f"{job.id} is already {job.status}, so there is nothing to cancel.")
    return job


def fail(service: Service, resource_id: str, error: OddnodesError) -> None:
    if resource := service.store.resources.find(id=resource_id):
        stored = {"type": type(error).__name__, "detail": str(error)}
        service.store.resources.finish(resource, "failed", WORKER, error=stored)


def error_of(resource: Resource) -> OddnodesError | None:
    if resource.error is None:
        return None
    return getattr(errors, resource.error["type"], OddnodesError)(resource.error["detail"])


def kind_of(resource_id: str) -> Kind:
    return next(kind for kind in get_args(Kind) if kind[0] == resource_id[0])
