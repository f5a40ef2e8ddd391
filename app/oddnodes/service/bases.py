"""What a new graph, or a monitor's day, builds on."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from oddnodes.core.types import Progress, no_progress
from oddnodes.ingest.graph.report import FilesRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Source
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import Resource
from oddnodes.store.format_1_graphs import lineage_of
from oddnodes.store.graphs import StoredParts, is_format_1

if TYPE_CHECKING:
    from oddnodes.ingest.graph.named import Named
    from oddnodes.ingest.upload import UploadRequest


@dataclass(frozen=True)
class Day:
    rows: "Named"
    read: FilesRead
    digest: str | None  # of the edge file, where it has new transfers


def base_resource(service: Service, reference: str) -> Resource:
    """The resource that the field `base` names: a graph or a monitor."""
    is_monitor = reference.startswith(KINDS["monitors"].id_prefix)
    return resources.get_ready(service, "monitors" if is_monitor else "graphs", reference)


def parts_of(service: Service, base: Resource) -> StoredParts:
    if base.kind == "monitors":
        from oddnodes.service.monitoring.as_graph import named_log

        history_id, named = named_log(service, base.id)
        return with_named(service, base_resource(service, history_id), named)
    stored = service.store.graphs.parts(base)
    return _with_format_1_choices(service, base, stored) if is_format_1(base) else stored


def with_named(service: Service, graph: Resource, named: "Named") -> StoredParts:
    """The graph with a monitor's log added. `.parts.graph()` gives the whole."""
    from oddnodes.ingest.graph import named as by_names

    stored = parts_of(service, graph)
    source = Source("The monitor's log", "edges", service.settings, service.settings.data_dir)
    return replace(stored, parts=by_names.with_named(stored.parts, named, source))


def read_day(
    service: Service, graph: Resource, request: "UploadRequest", progress: Progress = no_progress
) -> Day:
    """Files read as if they were added to the graph, less the transfers that it already has."""
    from oddnodes.ingest.graph.named import by_name
    from oddnodes.ingest.upload import read_addition

    base = parts_of(service, graph).parts
    addition, read = read_addition(request, base, progress, is_whole=False)
    sent = addition.header.sent_files[len(base.header.sent_files) :]
    return Day(by_name(base, addition), read.by_file(), sent[0].digest if sent else None)


def currency_rates(service: Service, graph: Resource) -> dict[str, float]:
    """Each known code, in capitals, and its worth in the graph's amounts. Empty where none is."""
    from oddnodes.ingest.graph import rules

    header = parts_of(service, graph).parts.header
    own = {header.currency: 1.0} if header.currency else {}
    return own | rules.rates_of(rules.stored_mapping(header, "edges"))


def _with_format_1_choices(service: Service, graph: Resource, stored: StoredParts) -> StoredParts:
    """Format 1 handed nothing down, but its requests say what was chosen."""
    from oddnodes.ingest.graph import rules

    header = stored.parts.header
    for upload in reversed(lineage_of(graph, service.store.resources)):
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
