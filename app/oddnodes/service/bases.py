"""What a new graph, or a monitor's day, builds on."""

from dataclasses import replace

from oddnodes.ingest.mapping import Mapping
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource
from oddnodes.store.graphs import StoredParts, is_format_1


def base_resource(service: Service, reference: str) -> Resource:
    """The resource that the field `base` names."""
    return resources.get_ready(service, "graphs", reference)


def parts_of(service: Service, base: Resource) -> StoredParts:
    stored = service.store.graphs.parts(base)
    return _with_format_1_choices(service, base, stored) if is_format_1(base) else stored


def _with_format_1_choices(service: Service, graph: Resource, stored: StoredParts) -> StoredParts:
    """Format 1 handed nothing down, but its requests say what was chosen."""
    from oddnodes.ingest.graph import rules

    lineage = [graph]
    while base := service.store.resources.find(id=lineage[-1].request["base"] or ""):
        lineage.append(base)
    header = stored.parts.header
    for upload in reversed(lineage):
        asked, read = Mapping(**upload.request["mapping"]), upload.summary["read"]
        mappings = rules.mappings_by_role(asked, read, header)
        if edges := read.get("edges"):
            decimal = edges["decimal"] or mappings["edges"].decimal
            mappings["edges"] = mappings["edges"].model_copy(update={"decimal": decimal})
            currency = rules.sole_currency(asked, edges["columns"], edges["currencies"])
            header = replace(header, currency=currency or header.currency)
        header = replace(
            rules.remembering(header, mappings),
            unlisted_licit=header.unlisted_licit or asked.unlisted == "negative",
        )
    return replace(stored, parts=replace(stored.parts, header=header))
