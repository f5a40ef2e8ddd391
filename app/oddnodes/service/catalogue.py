"""Listing, describing, cancelling and deleting resources of any kind."""

from contextlib import suppress

from oddnodes.errors import BucketUnavailableError, ConflictError, OddnodesError
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Listing, Service
from oddnodes.service.descriptions.jobs import Description, Job
from oddnodes.service.kinds import KINDS
from oddnodes.service.monitoring import status as monitor_status
from oddnodes.store.resources import Kind, Resource, Status


@use_case(Role.ANALYST, audited=False)
def list_all(
    call: Call, kind: Kind | None, status: Status | None, offset: int, limit: int
) -> Listing[Job]:
    return listing(call.service, kind, status, offset, limit)


@use_case(Role.SCORE, audited=False)
def get(call: Call, kind: Kind | None, reference: str) -> Job:
    """Without a kind, the job alone. A `score` key may follow the jobs that it started."""
    if kind is None:
        return describe_job(call.service, _visible_job(call, reference))
    if kind == "feeds":  # the one kind that such a key can start
        _visible_job(call, reference)
    else:
        call.caller.require(Role.ANALYST)
    return describe(call.service, resources.get(call.service, kind, reference))


@use_case(Role.SCORE, audited=False)
def error_of(call: Call, job_id: str) -> OddnodesError | None:
    return resources.error_of(_visible_job(call, job_id))


@use_case()
def delete(call: Call, kind: Kind, reference: str) -> None:
    _delete(call, resources.get(call.service, kind, reference))


@use_case(Role.SCORE)
def withdraw(call: Call, job_id: str) -> None:
    """Leave nothing of a job that its caller has just seen fail."""
    job = _visible_job(call, job_id)
    if job.status != "failed" or job.created_by != call.caller.name:
        call.caller.require(Role.ADMIN)
    _delete(call, job)


@use_case()
def cancel(call: Call, job_id: str) -> Job:
    service = call.service
    job = resources.get(service, None, job_id)
    service.store.folder.make_room()
    service.store.resources.finish(job, "cancelled", call.entry("cancelled", job.id, {}))
    with suppress(BucketUnavailableError):  # the job's worker tidies too
        service.store.tidy(job.kind, job.id)
    job = resources.get(service, None, job_id)
    if job.status != "cancelled":
        raise ConflictError(f"{job.id} is already {job.status}, so there is nothing to cancel.")
    return describe_job(service, job)


def listing(
    service: Service, kind: Kind | None, status: Status | None, offset: int, limit: int
) -> Listing[Job]:
    found, total = service.store.resources.page(offset, limit, kind=kind, status=status)
    show = describe_job if kind is None else describe
    return Listing([show(service, resource) for resource in found], total)


def describe_job(service: Service, resource: Resource) -> Job:
    report = f"{service.settings.root_path}/v1/{resource.kind}/{resource.id}/report"
    error = resources.error_of(resource)
    return Job(
        id=resource.id,
        report=report if resource.status == "ready" and KINDS[resource.kind].has_page else None,
        kind=resource.kind,
        status=resource.status,
        progress=resource.progress,
        stage=resource.stage,
        error=str(error) if error else None,
        error_type=error.type if error else None,
        questions=resources.questions_of(resource),
        created_at=resource.created_at,
        finished_at=resource.finished_at,
        created_by=resource.created_by,
    )


def describe(service: Service, resource: Resource) -> Description:
    fields = resource.request | resource.summary | dict(describe_job(service, resource))
    if resource.kind == "models":
        names = service.store.names.of(resource.id)
        fields |= {"name": next(iter(names), None), "names": names}
    if resource.kind == "monitors" and resource.status == "ready":
        fields |= vars(monitor_status.of(service, resource.id))
    return KINDS[resource.kind].description.model_validate(fields)


def _visible_job(call: Call, job_id: str) -> Resource:
    job = call.service.store.resources.find(id=job_id)
    if job is None or job.created_by != call.caller.name:
        call.caller.require(Role.ANALYST)
    return job or resources.get(call.service, None, job_id)


def _delete(call: Call, resource: Resource) -> None:
    """A running job notices that its row is gone, stops, and removes what it wrote meanwhile."""
    call.service.store.folder.make_room()
    call.service.store.resources.delete(resource, call.entry("delete", resource.id, {}))
    with suppress(BucketUnavailableError):  # then a sweep completes it
        call.service.store.discard_files(resource.kind, resource.id)
