from fastapi import Response

from oddnodes.api.answers import as_json
from oddnodes.api.collection import wait_for
from oddnodes.api.parameters import Api, Paging, Wait
from oddnodes.api.routing import new_router
from oddnodes.service import catalogue
from oddnodes.service.context import Listing
from oddnodes.service.descriptions.jobs import Job
from oddnodes.service.resources import Status

router = new_router("jobs", "/v1/jobs")


@router.get("", response_model=Listing[Job])
async def list_jobs(api: Api, window: Paging, status: Status | None = None) -> Response:
    """All work, newest first. A job has the id of the resource that it makes."""
    return as_json(await api.run(catalogue.list_all, None, status, *window))


@router.get("/{id}", response_model=Job)
async def get_job(api: Api, id: str, wait: Wait = 0) -> Response:
    return as_json(await wait_for(api, None, id, wait))


@router.post("/{id}/cancel", response_model=Job)
async def cancel_job(api: Api, id: str) -> Response:
    """Stop a queued or running job, and remove what it has written."""
    return as_json(await api.run(catalogue.cancel, id))
