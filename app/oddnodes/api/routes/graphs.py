from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool
from fastapi.responses import StreamingResponse

from oddnodes.api.answers import as_json
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.multipart import receive_form
from oddnodes.api.openapi import JsonObject, upload_body
from oddnodes.api.parameters import DEFAULT_WAIT, Api, Format, IdempotentApi, Paging, Wait
from oddnodes.core.graph.records import TransferRecord
from oddnodes.service import graph_transfers, graphs
from oddnodes.service.graph_transfers import TransferFilter, TransferPage

router = collection_router("graphs")


@router.post("", **creating("graphs"), openapi_extra=upload_body())
async def upload_graph(request: Request, api: IdempotentApi, wait: Wait = DEFAULT_WAIT) -> Response:
    """Upload an edge list, with features and labels if you have them. A graph never changes."""
    await api.run(graphs.check_room)
    async with contextmanager_in_threadpool(graphs.receiving(api.state.service)) as delivery:
        spec = await receive_form(request, delivery)
        graph = await api.run(graphs.create, spec, delivery)
    return await answer_creation(api, graph, wait)


@router.get("/{id}/statistics", response_model=JsonObject)
async def get_statistics(api: Api, id: str) -> Response:
    """Size, density, degrees, strengths, clustering and path lengths."""
    return as_json(await api.run_heavy(graphs.read_statistics, id))


@router.get("/{id}/edges", response_class=StreamingResponse, responses=offering("csv"))
async def download_edges(api: Api, id: str) -> Response:
    """Each pair as `source,target,weight,count`."""
    return download(await api.run_heavy(graphs.export_edges, id))


@router.get("/{id}/transfers", response_model=TransferPage, responses=offering("csv", "parquet"))
async def list_transfers(
    api: Api,
    id: str,
    wanted: Annotated[TransferFilter, Depends()],
    window: Paging,
    format: Format = "json",
) -> Response:
    """The transfers as they were uploaded, by time and then arrival."""
    if format == "json":
        return as_json(await api.run_heavy(graph_transfers.page, id, wanted, *window))
    return download(await api.run_heavy(graph_transfers.export, id, wanted, format))


@router.get("/{id}/transfers/{transfer_id:path}", response_model=TransferRecord)
async def get_transfer(api: Api, id: str, transfer_id: str) -> Response:
    """One transfer, by the id that a reason or a case cites."""
    return as_json(await api.run_heavy(graph_transfers.one, id, transfer_id))
