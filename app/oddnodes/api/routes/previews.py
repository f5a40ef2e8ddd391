from fastapi import Request, Response
from fastapi.concurrency import contextmanager_in_threadpool

from oddnodes.api.answers import as_json
from oddnodes.api.multipart import receive_form
from oddnodes.api.openapi import upload_body
from oddnodes.api.parameters import Api
from oddnodes.api.routing import new_router
from oddnodes.ingest.preview_answer import Preview
from oddnodes.service import graphs, previews

router = new_router("graphs", "/v1/graphs")


@router.post("/preview", response_model=Preview, openapi_extra=upload_body())
async def preview_graph(request: Request, api: Api) -> Response:
    """How an upload would be read, and every field that it needs. Nothing is stored."""
    async with contextmanager_in_threadpool(graphs.receiving(api.state.service)) as delivery:
        spec = await receive_form(request, delivery)
        return as_json(await api.run_heavy(previews.preview, spec, delivery))
