from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from oddnodes.api import answers
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.downloads import download, offering
from oddnodes.api.multipart import receive_form
from oddnodes.api.openapi import upload_body
from oddnodes.api.parameters import DEFAULT_WAIT, From, State, Wait
from oddnodes.core.types import Plain
from oddnodes.service import graphs, resources

router = collection_router("graphs", answers.Graph)


@router.post("", **creating(answers.Graph), openapi_extra=upload_body())
async def upload_graph(
    request: Request, state: State, origin: From, wait: Wait = DEFAULT_WAIT
) -> Response:
    """Upload an edge list, with features and labels if you have them. A graph never changes."""
    if origin.idempotency_key is None:  # a retry needs no room, but only its body can tell
        await state.briefly(resources.check_room_in_queue)
    with graphs.receiving(state.service) as delivery:
        spec = await receive_form(request, delivery)
        graph = await state.in_thread(graphs.create, origin, spec, delivery)
    return await answer_creation(state, graph, wait)


@router.get("/{id}/statistics", response_model=Plain)
def get_statistics(state: State, id: str) -> Response:
    """Size, density, degrees, strengths, clustering and path lengths."""
    return answers.as_json(graphs.statistics(state.service, id))


@router.get("/{id}/edges", response_class=StreamingResponse, responses=offering("csv"))
def download_edges(state: State, id: str) -> Response:
    """Each pair as `source,target,weight,count`."""
    from oddnodes.service import exports

    edges = exports.edge_tables(graphs.load(state.service, id))
    return download(exports.as_csv(edges), f"{id}-edges")
