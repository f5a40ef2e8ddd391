"""The answer of a preview."""

from dataclasses import dataclass

from pydantic import JsonValue

from oddnodes.errors import Question
from oddnodes.ingest.graph.report import FilesRead


@dataclass(frozen=True)
class PreviewRow:
    """None is a blank, or a column that the file lacks."""

    id: str | None
    source: str | None
    target: str | None
    weight: float | None
    time: str | float | None
    flag: int | None
    attributes: dict[str, str]


@dataclass(frozen=True)
class Preview:
    """`mapping`, `rows` and `read` are as they would be with each question's `assumed` value."""

    ready: bool  # no field needs setting, as far as was read
    whole_file: bool  # whether that was all of `edges`
    questions: list[Question]
    error: str | None  # a fault that would remain
    columns: list[str]
    mapping: dict[str, JsonValue]
    rows: list[PreviewRow]
    read: FilesRead
