"""Users' files to a graph's parts."""

import hashlib
from collections import abc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from filecmp import cmp
from pathlib import Path

import numpy as np

from oddnodes.core.graph.growth import Addition, cut_parts, extend
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.parts import Parts
from oddnodes.core.types import Progress, no_progress
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.edges import read_edges
from oddnodes.ingest.formats.opening import open_upload
from oddnodes.ingest.graph import features, label_file, rules
from oddnodes.ingest.graph.new_transfers import new_transfers
from oddnodes.ingest.graph.report import SpanRead, UploadRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.questions import read_or_ask
from oddnodes.ingest.request import UploadRequest
from oddnodes.ingest.source import Role, Upload
from oddnodes.ingest.table import Table
from oddnodes.ingest.values.span import parse_span
from oddnodes.settings import Limits


def read_graph(
    files: abc.Mapping[str, Upload],
    mapping: Mapping,
    limits: Limits,
    scratch: Path,
    base: Graph | None = None,
) -> tuple[Graph, UploadRead]:
    """`read_parts` for a graph that is not stored."""
    request = UploadRequest(files, mapping, limits, scratch)
    parts, read = read_parts(request, Parts.of(base) if base else Parts())
    return parts.graph(), read


def read_parts(
    request: UploadRequest, base: Parts, progress: Progress = no_progress
) -> tuple[Parts, UploadRead]:
    """The base, which may be empty, with the files added and then cut to `since` and `until`."""
    addition, read = read_addition(request, base, progress)
    since, until = parse_span(
        request.mapping.since, request.mapping.until, addition.header.time_unit
    )
    progress(0.75, "building the graph")
    parts = extend(base, addition, request.workspace)
    if read.edges:
        negative_pairs = parts.header.totals.negative_pairs
        read = replace(read, edges=replace(read.edges, negative_pairs=negative_pairs))
    if since is None and until is None:
        return parts, read
    span = cut_parts(parts, since, until, request.workspace)
    if not span.header.totals.transfers:
        raise InvalidInputError("No transfer is at or after `since`, and before `until`.")
    return span, replace(read, span=SpanRead.of(parts, span))


def read_addition(
    request: UploadRequest, base: Parts, progress: Progress = no_progress, is_whole: bool = True
) -> tuple[Addition, UploadRead]:
    """`is_whole` is false where more accounts are known than the base has, as in a monitor."""
    return read_or_ask(
        lambda mapping: try_addition(replace(request, mapping=mapping), base, progress, is_whole),
        request.mapping,
    )


def try_addition(
    request: UploadRequest, base: Parts, progress: Progress = no_progress, is_whole: bool = True
) -> tuple[Addition, UploadRead]:
    """`read_addition`, but it stops at the first question."""
    request.check(base)
    files, numbering = request.files, Numbering(base)
    mappings = rules.mappings_by_role(request.mapping, files, base.header)

    def table_of(role: Role, done: float) -> Table:
        progress(done, f"reading {role}")

        def is_node(text: str) -> bool:
            usable = text.encode(errors="replace").decode()
            return role != "edges" and numbering.count_known([usable]) > 0

        limits, scratch, is_preview = request.limits, request.scratch, request.is_preview
        return open_upload(role, files, mappings[role], limits, scratch, is_node, is_preview)

    edges = labels = accounts = None
    header = base.header
    if "edges" in files:
        table = table_of("edges", 0)
        source = table.source
        header = replace(header, directed=rules.direction(table, request.mapping, base))
        background = ThreadPoolExecutor(1)
        digests = background.submit(_digests_of_edges, {} if request.is_preview else files)
        background.shutdown(wait=False)  # a refusal need not wait for them
        edges = read_edges(
            table,
            mappings["edges"],
            numbering,
            header.time_unit,
            lambda share: progress(0.6 * share, "reading edges"),
            request.workspace,
        )
        # Before ids are compared: a refusal for another flag would tell the stored one.
        if not request.may_flag and edges.flags is not None:
            raise source.error(
                "the file has flags, and only an `analyst` key may send labels. Use one, or set "
                "`edge_label` to none."
            )
        if not edges.read.rows and not base.transfers:
            raise source.error(edges.why_empty())
        if edges.read.rows:
            mappings["edges"] = edges.mapping
        else:
            del mappings["edges"]
    connected = numbering.count

    telling_columns = []
    if "labels" in files:
        table = table_of("labels", 0.6)
        unit = edges.time_unit if edges and not base.transfers else header.time_unit
        labels = label_file.LabelFile(table, mappings["labels"], numbering, unit)
        same_file = "features" in files and cmp(files["features"].path, files["labels"].path, False)
        telling_columns = labels.telling_columns if table.has_header or same_file else []
    if "features" in files:
        table = table_of("features", 0.65)
        accounts = features.FeatureFile(
            table, mappings["features"], numbering, telling_columns, base.accounts
        )

    numbered = numbering.finish(edges.source, edges.target) if edges else numbering.finish()
    if files:
        table.source.check("max_nodes", len(numbered), "nodes, with those of the other files")
    in_graph = np.arange(len(numbered)) < (base.node_count if is_whole else len(numbered))
    in_graph[numbered.places[:connected]] = True
    addition, read = Addition(header, numbered.new), UploadRead()
    if edges:
        transfers, header, edges_read = new_transfers(
            source,
            replace(base, header=header),
            edges,
            numbered.places,
            digests.result(),
            request.workspace,
        )
        addition, read = replace(addition, transfers=transfers), replace(read, edges=edges_read)
    if accounts:
        rows, features_read = accounts.finish(numbered, in_graph)
        addition, read = replace(addition, accounts=rows), replace(read, features=features_read)
    if labels:
        log, labels_read = labels.finish(numbered, in_graph)
        addition, read = replace(addition, labels=log), replace(read, labels=labels_read)
    header = rules.with_rules(base, replace(addition, header=header), request.mapping, mappings)
    return replace(addition, header=header), read


def _digests_of_edges(files: abc.Mapping[str, Upload]) -> list[str]:
    digests = []
    for upload in (upload for part, upload in files.items() if part.startswith("edges")):
        with upload.path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests
