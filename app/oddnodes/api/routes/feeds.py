"""What is sent to a monitor: JSON in a call, or files as a job."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import contextmanager_in_threadpool
from pydantic import BaseModel, TypeAdapter, ValidationError

from oddnodes.api.answers import as_json
from oddnodes.api.bodies import read_json
from oddnodes.api.collection import answer_creation
from oddnodes.api.multipart import receive_form
from oddnodes.api.openapi import upload_body
from oddnodes.api.parameters import DEFAULT_WAIT, Wait
from oddnodes.api.routing import Runner, new_router, open_to
from oddnodes.errors import InvalidInputError
from oddnodes.service.access import Role
from oddnodes.service.descriptions.monitors import Feed
from oddnodes.service.monitoring import feeds, transfers, updates
from oddnodes.service.monitoring.specs import AccountsSpec, LabelsSpec, TransfersSpec

router = new_router("monitors", "/v1/monitors")

_TRANSFERS = TypeAdapter(TransfersSpec)
_ACCOUNTS = TypeAdapter(AccountsSpec)
_LABELS = TypeAdapter(LabelsSpec)
_WAIT: TypeAdapter[float] = TypeAdapter(Wait)


def _json_or_files(spec: type[BaseModel], answer: type, example: object) -> dict[str, Any]:
    """FastAPI declares one kind of body for a route, so these routes read their own."""
    body = upload_body()["requestBody"]
    as_call = {"application/json": {"schema": _inlined(spec), "example": example}}
    wait = {"name": "wait", "in": "query", "schema": _WAIT.json_schema()}
    job = {"model": Feed, "description": "The job that reads the files."}
    return {
        "response_model": answer,
        "responses": {201: job, 202: job},
        "openapi_extra": {
            "requestBody": body | {"content": as_call | body["content"]},
            "parameters": [wait],
        },
    }


def _inlined(spec: type[BaseModel]) -> object:
    schema = spec.model_json_schema(ref_template="{model}")
    parts = schema.pop("$defs")
    for field in schema["properties"].values():
        if "items" in field:
            field["items"] = parts[field["items"]["$ref"]]
    return schema


def _has_files(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/")


async def _receive_files(request: Request, monitor_id: str, part: str) -> Response:
    api = Runner(request)
    try:
        wait = _WAIT.validate_python(request.query_params.get("wait", DEFAULT_WAIT))
    except ValidationError:
        raise InvalidInputError("wait: give a number of seconds from 0 to 600.") from None
    await api.run(feeds.check_room, monitor_id)
    async with contextmanager_in_threadpool(feeds.receiving(api.state.service)) as delivery:
        spec = await receive_form(request, delivery)
        feed = await api.run(feeds.create, monitor_id, part, spec, delivery)
    return await answer_creation(api, feed, wait)


_TRANSFER = {"id": "t1", "source": "a", "target": "b", "weight": 9500, "time": "2025-03-01T12:00Z"}


@router.post(
    "/{id}/transfers",
    **_json_or_files(TransfersSpec, transfers.TransferScores, {"transfers": [_TRANSFER]}),
)
@open_to(Role.SCORE)
async def send_transfers(request: Request, id: str) -> Response:
    """Score transfers in the order sent, and keep them. A resent id gets its first answer."""
    if _has_files(request):
        return await _receive_files(request, id, "edges")
    spec = await read_json(request, _TRANSFERS)
    api = Runner(request)
    run = api.run_heavy if spec.explain else api.run  # reasons read the whole log
    return as_json(await run(transfers.send, id, spec))


@router.post(
    "/{id}/accounts",
    **_json_or_files(AccountsSpec, updates.Taken, {"accounts": [{"node": "a", "customer": "c1"}]}),
)
async def update_accounts(request: Request, id: str) -> Response:
    """Features, customers and segments, for the transfers from here on."""
    if _has_files(request):
        return await _receive_files(request, id, "features")
    spec = await read_json(request, _ACCOUNTS)
    return as_json(await Runner(request).run(updates.update_accounts, id, spec))


@router.post(
    "/{id}/labels",
    **_json_or_files(LabelsSpec, updates.LabelsTaken, {"labels": [{"node": "a", "label": 1}]}),
)
@open_to(Role.ANALYST)
async def add_labels(request: Request, id: str) -> Response:
    """Late reports of accounts, and flags of transfers. No earlier score changes."""
    if _has_files(request):
        return await _receive_files(request, id, "labels")
    spec = await read_json(request, _LABELS)
    return as_json(await Runner(request).run(updates.add_labels, id, spec))
