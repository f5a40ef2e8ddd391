"""What the use cases of every kind of resource build on."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from oddnodes import errors
from oddnodes.errors import (
    BusyError,
    ConflictError,
    InvalidInputError,
    NotFoundError,
    OddnodesError,
)
from oddnodes.service.access import Call
from oddnodes.service.context import Outcome, Service
from oddnodes.service.kinds import KINDS, new_id
from oddnodes.store.audit import Entry
from oddnodes.store.database import Transaction
from oddnodes.store.resources import UNFINISHED as UNFINISHED
from oddnodes.store.resources import Kind as Kind
from oddnodes.store.resources import Resource as Resource
from oddnodes.store.resources import Status as Status

# The audit trail's name for what a worker does. No key can be called this.
_WORKER = "(worker)"


class Plan(NamedTuple):
    """A checked request, with names resolved to ids."""

    request: object  # a dataclass or a pydantic model, stored as JSON
    needs: Sequence[Resource] = ()
    tasks: int = 1


def create(
    call: Call, kind: Kind, asked: object, plan: Callable[[], Plan], resource_id: str | None = None
) -> Resource:
    """Add a resource, its job and its audit entry, unless this is a retry of `asked`.

    `resource_id` is given where files have been received for it.
    """
    service = call.service
    canonical = json.dumps([kind, to_jsonable_python(asked)], sort_keys=True)
    fingerprint = hashlib.sha256(canonical.encode()).hexdigest()
    to_hand_over, resource_id = bool(resource_id), resource_id or new_id(kind)
    # A refused insert has lost a race, whose winner the next round's checks see and name.
    for _ in range(3):
        if first := _first_attempt(call, fingerprint):
            call.skip_audit()
            return first
        check_room_in_queue(service)
        request, needs, tasks = plan()
        if to_hand_over:
            service.store.incoming.hand_over(resource_id)
            to_hand_over = False
        resource = Resource(
            resource_id,
            kind,
            call.caller.name,
            to_jsonable_python(request),
            idempotency_key=call.idempotency_key,
            fingerprint=fingerprint,
        )

        def enqueue(transaction: Transaction, tasks: int = tasks) -> None:
            if service.queue:
                service.queue.enqueue(transaction, resource_id, tasks)

        entry = call.entry("create", resource.id, resource.request)
        if service.store.resources.add(resource, {needed.id for needed in needs}, entry, enqueue):
            if service.queue:
                service.queue.wake()
            return resource
    raise ConflictError("Other requests are changing the same resources. Try again.")


def check_room_in_queue(service: Service) -> None:
    most = service.settings.max_queued_jobs
    if service.store.resources.count("queued") >= most:
        raise BusyError(f"{most} jobs are waiting, the most that ODDNODES_MAX_QUEUED_JOBS allows.")


def _first_attempt(call: Call, fingerprint: str) -> Resource | None:
    if call.idempotency_key is None:
        return None
    first = call.service.store.resources.find(
        created_by=call.caller.name, idempotency_key=call.idempotency_key
    )
    if first and first.fingerprint != fingerprint:
        raise ConflictError(
            f"This Idempotency-Key created {first.id} from another request. Use a new key."
        )
    if first and (error := error_of(first)) and not isinstance(error, InvalidInputError):
        # The request was not at fault, so trying it again can succeed.
        call.service.store.resources.free_idempotency_key(first.id)
        return None
    return first


def get(service: Service, kind: Kind | None, reference: str) -> Resource:
    """By id or, for a model, by name. Without a kind, any job."""
    resource_id = service.store.names.resolve(reference) if kind == "models" else reference
    resource = service.store.resources.find(id=resource_id) if resource_id else None
    if resource is None or kind not in (None, resource.kind):
        noun = KINDS[kind].noun if kind else "job"
        raise NotFoundError(f"There is no {noun} {reference[:100]!r}. See /v1/{kind or 'jobs'}.")
    return resource


def get_ready(service: Service, kind: Kind, reference: str) -> Resource:
    resource = get(service, kind, reference)
    if resource.status != "ready":
        way_out = "Create it again" if resource.finished else "Wait for it with GET ...?wait=60"
        raise ConflictError(f"{resource.id} is {resource.status}, not ready. {way_out}.")
    return resource


def read(call: Call, kind: Kind, reference: str, **asked: object) -> Resource:
    """A ready resource whose data goes to the caller. `asked` is the audit entry's detail."""
    resource = get_ready(call.service, kind, reference)
    call.audit("read", resource.id, asked)
    return resource


def complete(service: Service, resource: Resource, outcome: Outcome, erasures: int) -> bool:
    """False if the job has already ended, or if more than so many erasures have been done."""
    entry = Entry(_WORKER, "ready", resource.id, {"files": outcome.files})
    return service.store.resources.finish(
        resource, "ready", entry, erasures, progress=1, summary=outcome.summary, files=outcome.files
    )


def fail(service: Service, resource_id: str, error: OddnodesError) -> None:
    if resource := service.store.resources.find(id=resource_id):
        stored = {"type": type(error).__name__, "detail": str(error)}
        entry = Entry(_WORKER, "failed", resource.id, {"error": stored})
        asked = error.questions if isinstance(error, InvalidInputError) else []
        whole = stored | {"questions": to_jsonable_python(asked)}
        service.store.folder.make_room()
        service.store.resources.finish(resource, "failed", entry, error=whole)


def questions_of(resource: Resource) -> list[errors.Question]:
    """The upload fields that a failed job lacked."""
    return [errors.Question(**one) for one in (resource.error or {}).get("questions", [])]


def error_of(resource: Resource) -> OddnodesError | None:
    if resource.error is None:
        return None
    if questions := questions_of(resource):
        return InvalidInputError(resource.error["detail"], questions)
    return getattr(errors, resource.error["type"], OddnodesError)(resource.error["detail"])
