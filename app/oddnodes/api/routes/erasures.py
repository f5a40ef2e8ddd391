from typing import Annotated

from fastapi import Response

from oddnodes.api.answers import as_json
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, Api, Paging, Wait
from oddnodes.api.routing import new_router
from oddnodes.service import holds
from oddnodes.service.context import Listing
from oddnodes.service.erasure import job
from oddnodes.service.specs import Reference

router = collection_router("erasures")
holds_router = new_router("erasures", "/v1/holds")

Nodes = Annotated[holds.NodesSpec, examples(default={"nodes": ["AC17"]})]


@router.post("", **creating("erasures"))
async def erase_accounts(api: Api, spec: Nodes, wait: Wait = DEFAULT_WAIT) -> Response:
    """Remove these ids, their features and their labels from all that is stored, for good.

    Their transfers stay, under random stand-ins. An account in an open case or under a legal hold
    gets a 409 that names it, and its cases.
    """
    return await answer_creation(api, await api.run_heavy(job.create, spec), wait)


@holds_router.get("", response_model=Listing[holds.Hold])
async def list_holds(api: Api, window: Paging) -> Response:
    return as_json(await api.run(holds.list_all, *window))


@holds_router.put("/{name}", response_model=holds.Hold)
async def place_hold(api: Api, name: Reference, spec: Nodes) -> Response:
    """Keep these accounts from erasure and expiry. It replaces the hold that has this name."""
    return as_json(await api.run(holds.place, name, spec))


@holds_router.delete("/{name}", status_code=204)
async def lift_hold(api: Api, name: Reference) -> None:
    """An account that another hold lists stays held."""
    await api.run(holds.lift, name)
