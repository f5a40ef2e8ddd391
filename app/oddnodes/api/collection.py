"""The routes, and the waiting, that all five collections share."""

import asyncio
import time
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from oddnodes.api.answers import Listing, as_json
from oddnodes.api.parameters import Paging, State, Wait, Who
from oddnodes.api.problems import status_of
from oddnodes.api.state import ApiState
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.store.resources import Kind, Resource, Status


def creating(answer: type[BaseModel]) -> dict[str, Any]:
    """How a collection's POST is declared."""
    pending = {"model": answer, "description": "The job has not ended within `wait` seconds."}
    return {"status_code": 201, "response_model": answer, "responses": {202: pending}}


async def answer_creation(state: ApiState, resource: Resource, wait: float) -> Response:
    resource = await wait_for(state, resource, wait)
    if error := resources.error_of(resource):
        if status_of(error) == 422:  # the caller has the cause, and nothing is left behind
            await state.in_thread(resources.delete, resource.created_by, resource)
        raise error
    return as_json(
        await state.briefly(resources.describe, resource),
        status=201 if resource.status == "ready" else 202,
        headers={"Location": f"/v1/{resource.kind}/{resource.id}"},
    )


async def wait_for(state: ApiState, resource: Resource, wait: float) -> Resource:
    """The job may run on another machine, so the database is the only place to watch."""
    if resource.finished:
        return resource
    started = time.monotonic()
    while (waited := time.monotonic() - started) < wait:
        await asyncio.sleep(min(0.005 + waited / 100, 0.25, wait - waited))
        if not await state.briefly(_is_unfinished, resource.id):
            break
    return await state.briefly(resources.get, resource.kind, resource.id)


def _is_unfinished(service: Service, resource_id: str) -> bool:
    return service.store.resources.is_unfinished(resource_id)


def collection_router(kind: Kind, answer: type[BaseModel]) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{kind}", tags=[kind])
    one = kind.removesuffix("s")

    @router.get("", name=f"list_{kind}", response_model=Listing[answer])  # type: ignore[valid-type]
    def list_all(state: State, window: Paging, status: Status | None = None) -> Response:
        """Newest first."""
        return as_json(resources.page(state.service, kind, status, *window)._asdict())

    @router.get("/{id}", name=f"get_{one}", response_model=answer)
    async def get(state: State, id: str, wait: Wait = 0) -> Response:
        resource = await wait_for(state, await state.briefly(resources.get, kind, id), wait)
        return as_json(await state.briefly(resources.describe, resource))

    @router.delete("/{id}", name=f"delete_{one}", status_code=204)
    def delete(state: State, caller: Who, id: str) -> None:
        """Stop its job and remove its files. Refused while another resource depends on it."""
        resources.delete(state.service, caller.name, resources.get(state.service, kind, id))

    return router
