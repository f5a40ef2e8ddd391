"""Looking at files before they are uploaded."""

from oddnodes.ingest.preview_answer import Preview
from oddnodes.service import bases, graphs, named_files
from oddnodes.service.access import Call, use_case
from oddnodes.service.specs import GraphSpec


@use_case()
def preview(call: Call, spec: GraphSpec, delivery: graphs.Delivery) -> Preview:
    from oddnodes.ingest import preview as previews

    service, base = call.service, None
    if named_files.any_in(delivery.folder):  # the answer quotes what the caller did not send
        call.audit("read", "graphs", {"part": "preview", "files": delivery.file_names})
    if spec.base:
        resource = bases.base_resource(service, spec.base)
        call.audit("read", resource.id, {"part": "preview"})
        base = bases.parts_of(service, resource).parts
    else:
        call.skip_audit()
    with graphs.opened(service, delivery, spec) as request:
        return previews.preview(request, base)
