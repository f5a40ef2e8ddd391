"""The `read` of a graph, for all its files. docs/inputs.md explains each field."""

from dataclasses import dataclass
from typing import cast

from typing_extensions import TypedDict  # pydantic refuses the one of Python 3.11

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.parts import Parts
from oddnodes.ingest.report import EdgesRead, FileRead


@dataclass(frozen=True, kw_only=True)
class NodesRead(FileRead):
    nodes: int
    repeated_rows: int
    nodes_without_edges: int
    nodes_not_listed: int


@dataclass(frozen=True, kw_only=True)
class FeaturesRead(NodesRead):
    features: int
    text_columns: list[str]
    date_columns: list[str]
    decimal: str | None
    missing_values: int
    infinite_values: int
    time_unit: TimeUnit | None
    blank_times: int


@dataclass(frozen=True, kw_only=True)
class LabelsRead(NodesRead):
    label_values: dict[str, str]
    dated_labels: int = 0


class FilesRead(TypedDict, total=False):
    edges: EdgesRead
    features: FeaturesRead
    labels: LabelsRead


@dataclass(frozen=True)
class SpanRead:
    """What `since` and `until` did."""

    dropped_transfers: int
    dropped_nodes: int
    undated_labels: int  # kept, though nothing says that they were known by `until`

    @classmethod
    def of(cls, whole: Parts, span: Parts) -> "SpanRead":
        return cls(
            whole.header.totals.transfers - span.header.totals.transfers,
            whole.node_count - span.node_count,
            span.label_log().count_undated(span.node_count),
        )


@dataclass(frozen=True)
class UploadRead:
    """None for a file that was not sent."""

    edges: EdgesRead | None = None
    features: FeaturesRead | None = None
    labels: LabelsRead | None = None
    span: SpanRead | None = None

    def by_file(self) -> FilesRead:
        files = {"edges": self.edges, "features": self.features, "labels": self.labels}
        return cast(FilesRead, {role: read for role, read in files.items() if read})
