from typing import Annotated

from fastapi import Response

from oddnodes.api.answers import as_json
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import Api, Paging
from oddnodes.api.routing import new_router
from oddnodes.service import names
from oddnodes.service.context import Listing
from oddnodes.service.specs import Name, NameSpec

router = new_router("names", "/v1/names")

_EXAMPLES = examples(default={"model_id": "demo"})


@router.get("", response_model=Listing[names.ModelName])
async def list_names(api: Api, window: Paging) -> Response:
    return as_json(await api.run(names.list_all, *window))


@router.put("/{name}", response_model=names.ModelName)
async def move_name(api: Api, name: Name, spec: Annotated[NameSpec, _EXAMPLES]) -> Response:
    """Make the name stand for a model. Calls under way finish with the model they began with."""
    return as_json(await api.run_heavy(names.move, name, spec.model_id))


@router.delete("/{name}", status_code=204)
async def remove_name(api: Api, name: str) -> None:
    """The model stays."""
    await api.run(names.remove, name)
