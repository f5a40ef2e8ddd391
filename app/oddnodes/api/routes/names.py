from typing import Annotated

from fastapi import APIRouter, Response

from oddnodes.api import answers
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import Paging, State, Who
from oddnodes.service import names
from oddnodes.service.specs import Name, NameSpec

router = APIRouter(prefix="/v1/names", tags=["names"])

_EXAMPLES = examples(default={"model_id": "demo"})


@router.get("", response_model=answers.Listing[answers.ModelName])
def list_names(state: State, window: Paging) -> Response:
    return answers.as_json(state.service.store.names.page(*window)._asdict())


@router.put("/{name}", response_model=answers.ModelName)
def move_name(
    state: State, caller: Who, name: Name, spec: Annotated[NameSpec, _EXAMPLES]
) -> Response:
    """Make the name stand for a model. Calls under way finish with the model they began with."""
    return answers.as_json(names.move(state.service, caller.name, name, spec.model_id))


@router.delete("/{name}", status_code=204)
def remove_name(state: State, caller: Who, name: str) -> None:
    """The model stays."""
    state.service.store.names.remove(name, caller.name)
