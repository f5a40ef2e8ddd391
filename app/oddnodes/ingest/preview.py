"""How an upload would be read, from the start of its files."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from pydantic import JsonValue

from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.graph.parts import Parts
from oddnodes.core.graph.records import shown_time
from oddnodes.core.graph.tables import given_ids
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Nodes
from oddnodes.errors import InvalidInputError, Question
from oddnodes.ingest.edge_rows import Edges
from oddnodes.ingest.edges import read_edges
from oddnodes.ingest.formats.opening import open_upload
from oddnodes.ingest.graph import rules
from oddnodes.ingest.graph.report import FilesRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.preview_answer import Preview, PreviewRow
from oddnodes.ingest.questions import attempt
from oddnodes.ingest.request import UploadRequest
from oddnodes.ingest.source import Source

ROWS_SHOWN = 10


def preview(request: UploadRequest, base: Parts | None = None) -> Preview:
    """Raises only where no field would help."""
    if "edges" not in request.files:
        raise InvalidInputError("edges: send the file to look at, as in `curl -F edges=@t.csv`.")
    look = _Look(replace(request, is_preview=True), base or Parts())
    tried = attempt(look.read, request.mapping)
    if tried.fault and not tried.questions:
        raise tried.fault
    read = tried.result or (FilesRead(edges=look.edges.read) if look.edges else FilesRead())
    if look.edges and "edges" in read and read["edges"].transfer_id_ignored:
        look.edges.ids = None
    return Preview(
        ready=not tried.questions,
        whole_file=look.is_whole,
        questions=tried.questions,
        error=str(tried.fault) if tried.fault else None,
        columns=look.columns,
        mapping=_as_fields(look.edges, request.mapping, tried.questions),
        rows=_first_rows(look.edges, list(look.numbering.numbers)) if look.edges else [],
        read=read,
    )


class _Numbering:
    """For a few thousand rows a dict is done before a compiled kernel has loaded."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def add(self, source: Source, ids: pl.Series) -> Nodes:
        return np.array([self.numbers.setdefault(id, len(self.numbers)) for id in ids], np.int32)


@dataclass
class _Look:
    """Keeps what the rounds of questions have got as far as."""

    request: UploadRequest
    base: Parts
    columns: list[str] = field(default_factory=list)
    is_whole: bool = True
    edges: Edges | None = None
    numbering: _Numbering = field(default_factory=_Numbering)

    def read(self, mapping: Mapping) -> FilesRead:
        files, header = self.request.files, self.base.header
        own = rules.mappings_by_role(mapping, files, header)["edges"]
        table = open_upload(
            "edges", files, own, self.request.limits, self.request.scratch, is_preview=True
        )
        self.columns, self.is_whole = table.labels(table.others([])), not table.source.is_cut
        numbering = _Numbering()
        directed = rules.direction(table, mapping, self.base)
        edges = read_edges(table, own, numbering, header.time_unit, lambda _: None)
        edges.mapping = edges.mapping.model_copy(update={"directed": directed})
        self.edges, self.numbering = edges, numbering
        if not edges.read.rows and not self.base.transfers and self.is_whole:
            raise table.source.error(edges.why_empty())
        is_alone = not self.base.transfers and files.keys().isdisjoint(("features", "labels"))
        if is_alone and (edges.ids is None or given_ids(edges.ids).drop_nulls().is_unique().all()):
            self.request.check(self.base)
            return FilesRead(edges=edges.read)
        from oddnodes.ingest.upload import try_addition

        # Ids in the start of one file need not match those in the start of another.
        is_small = all(upload.path.stat().st_size < 2**16 for upload in files.values())
        request = replace(self.request, mapping=mapping)
        return try_addition(request, self.base, is_whole=self.is_whole and is_small)[1].by_file()


def _as_fields(edges: Edges | None, given: Mapping, asked: list[Question]) -> dict[str, JsonValue]:
    """Fields that, sent with the upload, say all that was found or assumed."""
    fields: dict[str, JsonValue] = {}
    if edges:
        read = edges.read
        fields |= {
            role: name for role, name in read.columns.items() if role in Mapping.model_fields
        }
        fields |= {"attributes": ",".join(read.attributes)} if read.attributes else {}
        fields |= {"direction": "sign"} if read.direction == "sign" else {}
        if not edges.ids_are_named:  # naming the column would make its repeats an error
            fields.pop("transfer_id", None)
    fields |= {question.field: question.assumed for question in asked if question.assumed}
    settled = (edges.mapping if edges else given).model_dump(mode="json", exclude_defaults=True)
    fields |= {name: value for name, value in settled.items() if name in Mapping.model_fields}
    if any(question.field == "rates" for question in asked):
        fields.pop("rates", None)  # a form to fill in, which must not be sent back as it is
    return fields


def _first_rows(edges: Edges, ids: list[str]) -> list[PreviewRow]:
    def cell(column: Array | None, row: int) -> float:
        return np.nan if column is None else float(column[row])

    rows, own_ids = [], None if edges.ids is None else given_ids(edges.ids)
    for row in range(min(len(edges.source), ROWS_SHOWN)):
        source, target = (
            None if end[row] == NO_NODE else ids[end[row]] for end in (edges.source, edges.target)
        )
        weight, flag = (
            cell(edges.amount, row),
            UNLABELLED if edges.flags is None else edges.flags[row],
        )
        rows.append(
            PreviewRow(
                id=None if own_ids is None else own_ids[row],
                source=source,
                target=target,
                weight=None if np.isnan(weight) else weight,
                time=shown_time(cell(edges.time, row), edges.time_unit),
                flag=None if flag == UNLABELLED else int(flag),
                attributes={one.name: text for one in edges.attributes if (text := one[row])},
            )
        )
    return rows
