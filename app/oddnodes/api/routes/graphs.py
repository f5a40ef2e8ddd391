from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from oddnodes.api.answers import as_json
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.multipart import receive_form
from oddnodes.api.openapi import upload_body
from oddnodes.api.parameters import DEFAULT_WAIT, Api, IdempotentApi, Wait
from oddnodes.core.types import Plain
from oddnodes.service import graphs

router = collection_router("graphs")


@router.post("", **creating("graphs"), openapi_extra=upload_body())
async def upload_graph(request: Request, api: IdempotentApi, wait: Wait = DEFAULT_WAIT) -> Response:
    """Upload an edge list, with features and labels if you have them. A graph never changes."""
    await api.run(graphs.check_room)
    with graphs.receiving(api.state.service) as delivery:
        spec = await receive_form(request, delivery)
        graph = await api.run(graphs.create, spec, delivery)
    return await answer_creation(api, graph, wait)


@router.get("/{id}/statistics", response_model=Plain)
async def get_statistics(api: Api, id: str) -> Response:
    """Size, density, degrees, strengths, clustering and path lengths."""
    return as_json(await api.run_heavy(graphs.read_statistics, id))


@router.get("/{id}/edges", response_class=StreamingResponse, responses=offering("csv"))
async def download_edges(api: Api, id: str) -> Response:
    """Each pair as `source,target,weight,count`."""
    return download(await api.run_heavy(graphs.export_edges, id))
