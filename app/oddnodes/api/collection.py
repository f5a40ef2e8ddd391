"""The routes, and the waiting, that all collections share."""

from typing import Any

from fastapi import APIRouter, Response

from oddnodes.api.answers import as_json
from oddnodes.api.parameters import Api, Paging, Wait
from oddnodes.api.routing import Runner, new_router
from oddnodes.errors import OverloadedError, UnavailableError
from oddnodes.service import catalogue
from oddnodes.service.context import Listing
from oddnodes.service.descriptions.jobs import Job
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import UNFINISHED, Kind, Resource, Status


def creating(kind: Kind) -> dict[str, Any]:
    """How a collection's POST is declared."""
    answer = KINDS[kind].description
    pending = {"model": answer, "description": "The job has not ended within `wait` seconds."}
    return {"status_code": 201, "response_model": answer, "responses": {202: pending}}


async def answer_creation(
    api: Runner, resource: Resource, wait: float, **shown_once: object
) -> Response:
    try:
        made = await wait_for(api, resource.kind, resource.id, wait)
    except (UnavailableError, OverloadedError):  # the job is accepted, so the caller needs its id
        made = catalogue.describe_job(api.state.service, resource)
    if made.status == "failed" and (error := await api.run_brief(catalogue.error_of, made.id)):
        if error.status == 422:  # the caller has the cause, and nothing is left behind
            await api.run(catalogue.withdraw, made.id)
        raise error
    location = {"Location": f"/v1/{made.kind}/{made.id}"}
    return as_json(
        made.model_copy(update=shown_once), 201 if made.status == "ready" else 202, location
    )


async def wait_for(api: Runner, kind: Kind | None, reference: str, wait: float) -> Job:
    job = await api.run(catalogue.get, kind, reference)
    if job.status not in UNFINISHED or not wait:
        return job
    await api.wait_for_job(job.id, wait)
    return await api.run(catalogue.get, kind, job.id)


def collection_router(kind: Kind, tag: str | None = None) -> APIRouter:
    router = new_router(tag or kind, f"/v1/{kind}")
    noun, answer = KINDS[kind].noun, KINDS[kind].description

    @router.get("", name=f"list_{kind}", response_model=Listing[answer])  # type: ignore[valid-type]
    async def list_all(api: Api, window: Paging, status: Status | None = None) -> Response:
        """Newest first."""
        return as_json(await api.run(catalogue.list_all, kind, status, *window))

    @router.get("/{id}", name=f"get_{noun}", response_model=answer)
    async def get(api: Api, id: str, wait: Wait = 0) -> Response:
        return as_json(await wait_for(api, kind, id, wait))

    @router.delete("/{id}", name=f"delete_{noun}", status_code=204)
    async def delete(api: Api, id: str) -> None:
        """Stop its job and remove its files. Refused while another resource depends on it."""
        await api.run(catalogue.delete, kind, id)

    return router
