from fastapi import APIRouter, Response

from oddnodes.api import answers
from oddnodes.api.collection import wait_for
from oddnodes.api.parameters import Paging, State, Wait, Who
from oddnodes.service import resources
from oddnodes.store.resources import Status

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.get("", response_model=answers.Listing[answers.Job])
def list_jobs(state: State, window: Paging, status: Status | None = None) -> Response:
    """All work, newest first. A job has the id of the resource that it makes."""
    return answers.as_json(resources.page(state.service, None, status, *window)._asdict())


@router.get("/{id}", response_model=answers.Job)
async def get_job(state: State, id: str, wait: Wait = 0) -> Response:
    job = await wait_for(state, await state.briefly(resources.get, None, id), wait)
    return answers.as_json(resources.describe_job(job))


@router.post("/{id}/cancel", response_model=answers.Job)
def cancel_job(state: State, caller: Who, id: str) -> Response:
    """Stop a queued or running job, and remove what it has written."""
    return answers.as_json(resources.describe_job(resources.cancel(state.service, caller.name, id)))
