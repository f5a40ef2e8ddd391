"""Uploading graphs, and reading them back."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from oddnodes.core.graph.accounts import feature_names, listed_accounts
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.parts import Parts
from oddnodes.core.model.families import Family
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Progress
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.graph.report import UploadRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.service import bases, named_files, resources, workspaces
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, Outcome, Service
from oddnodes.service.deliveries import Delivery
from oddnodes.service.descriptions.graphs import Summary
from oddnodes.service.kinds import new_id
from oddnodes.service.specs import GraphSpec
from oddnodes.store.files import sha256
from oddnodes.store.graphs import StoredParts
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    from oddnodes.core.algorithms.statistics import GraphStatistics
    from oddnodes.ingest.upload import UploadRequest


@contextmanager
def receiving(service: Service) -> Iterator[Delivery]:
    graph_id = new_id("graphs")
    with service.store.incoming.receiving(graph_id) as folder:
        yield Delivery(graph_id, folder)


@use_case()
def create(call: Call, spec: GraphSpec, delivery: Delivery) -> Resource:
    service = call.service
    if "edges" not in delivery.file_names and spec.base is None:
        raise InvalidInputError(
            "edges: send the edge list as a file, as in `curl -F edges=@transfers.csv`, or name a"
            " `base` graph."
        )
    request = {
        "base": spec.base,
        "files": delivery.file_names,
        "mapping": spec.model_dump(mode="json", exclude={"base"}, exclude_unset=True),
    }
    asked = request
    if call.idempotency_key is not None:
        contents = {part: sha256(delivery.folder / part) for part in delivery.file_names}
        asked = request | {"files": contents}

    def plan() -> resources.Plan:
        base = [bases.base_resource(service, spec.base)] if spec.base else []
        return resources.Plan(request, base)

    return resources.create(call, "graphs", asked, plan, delivery.graph_id)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome:
    from polars.exceptions import PolarsError

    from oddnodes.ingest.upload import read_parts

    reference, mapping = resource.request["base"], Mapping(**resource.request["mapping"])
    base = bases.base_resource(service, reference) if reference else None
    stored = bases.parts_of(service, base) if base else StoredParts.none()
    with workspaces.of_job(service, progress) as workspace:
        with delivered(service, resource.id, resource.request["files"], mapping) as request:
            try:
                parts, read = read_parts(
                    replace(request, workspace=workspace), stored.parts, progress
                )
            except (PolarsError, FileNotFoundError):
                if base:  # its transfers are scanned unchecked, since checking would take longer
                    service.store.graphs.verify(base)
                raise
        progress(0.9, "storing")
        files = service.store.graphs.write(resource, parts, stored)
    return Outcome(_summarise(parts, read), files)


@contextmanager
def delivered(
    service: Service, job_id: str, file_names: dict[str, str], mapping: Mapping
) -> Iterator["UploadRequest"]:
    """The files that were received for a job."""
    with (
        service.store.incoming.fetched(job_id) as folder,
        opened(service, Delivery(job_id, folder, file_names), mapping) as request,
    ):
        yield request


@contextmanager
def opened(service: Service, delivery: Delivery, mapping: Mapping) -> Iterator["UploadRequest"]:
    """With the files that it only names, and room to unpack them."""
    from oddnodes.ingest.upload import Upload, UploadRequest

    folder = delivery.folder
    for left_by_a_crash in folder.glob("scratch-*"):
        shutil.rmtree(left_by_a_crash, ignore_errors=True)
    with TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
        named = named_files.fetch(service, folder, Path(scratch))
        files = {
            part: Upload(name, named.get(part, folder / part))
            for part, name in delivery.file_names.items()
        }
        yield UploadRequest(files, mapping, service.settings.limits, Path(scratch))


def load(service: Service, graph_id: str) -> Graph:
    """With a `derived` of its own, so that the cache does not keep what the caller adds."""
    return replace(service.store.graphs.load(resources.get_ready(service, "graphs", graph_id)))


def load_for(
    service: Service, graph_id: str, family: Family[Any, Any], workspace: Workspace
) -> Graph:
    """As much of the graph as a fit or a scoring reads."""
    if family.reads_pairs:
        return load(service, graph_id)
    resource = resources.get_ready(service, "graphs", graph_id)
    return service.store.graphs.load_transfers(resource, workspace)


@use_case(audited=False)
def check_room(call: Call) -> None:
    """Refuse an upload before its body is read. A retry needs no room, but only its body tells."""
    if call.idempotency_key is None:
        resources.check_room_in_queue(call.service)


@use_case(Role.ANALYST)
def export_edges(call: Call, graph_id: str) -> Download:
    from oddnodes.service import exports

    resource = resources.read(call, "graphs", graph_id, part="edges", format="csv")
    edges = exports.edge_tables(load(call.service, resource.id))
    return Download(f"{resource.id}-edges", "csv", exports.as_csv(edges))


@use_case(Role.ANALYST)
def read_statistics(call: Call, graph_id: str) -> "GraphStatistics":
    return statistics(call.service, resources.read(call, "graphs", graph_id, part="statistics").id)


def statistics(service: Service, graph_id: str) -> "GraphStatistics":
    from oddnodes.core.algorithms.statistics import graph_statistics

    store, resource = service.store, resources.get_ready(service, "graphs", graph_id)
    return store.cache.get(
        (resource.id, "statistics"),
        store.graphs.paths(resource),
        lambda: graph_statistics(load(service, graph_id)),
    )


def _summarise(parts: Parts, read: UploadRead) -> Summary:
    header, labels, names = parts.header, parts.label_values(), feature_names(parts.accounts)
    unlisted = ~listed_accounts(parts.accounts, parts.node_count)
    return Summary(
        nodes=parts.node_count,
        edges=header.totals.pairs,
        transactions=header.totals.transfers,
        total_weight=header.totals.weight,
        self_loops=header.totals.self_loops,
        features=len(names),
        feature_names=names,
        labelled=int((labels != UNLABELLED).sum()),
        positives=int((labels == 1).sum()),
        external_nodes=int(unlisted.sum()) if header.unlisted_external else None,
        directed=header.directed,
        weighted=header.totals.weighted,
        time_unit=header.time_unit,
        label_delay=header.label_delay,
        read=read.by_file(),
        span=read.span,
    )
