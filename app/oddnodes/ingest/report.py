"""How a file was read: the `read` of a graph. docs/inputs.md explains each field."""

from dataclasses import dataclass, field

from oddnodes.core.graph.index import TimeUnit

PAYMENT_MESSAGES = ("camt.053", "pacs.008")


@dataclass(frozen=True, kw_only=True)
class Format:
    """A field that the format lacks is None."""

    format: str
    compressed: bool = False
    parts: int = 1
    encoding: str | None = None
    separator: str | None = None
    lines_above_data: int | None = None
    sheet: str | None = None
    ignored_sheets: list[str] | None = None
    nested_columns: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class FileRead(Format):
    file: str
    header: bool
    rows: int
    blank_rows: int
    repeated_headers: int
    columns: dict[str, str]
    ignored_columns: list[str]


@dataclass(frozen=True, kw_only=True)
class EdgesRead(FileRead):
    attributes: list[str] = field(default_factory=list)
    direction: str | None = None
    one_ended_rows: int = 0
    failed_rows: int = 0
    filtered_rows: int = 0
    mirrored_rows: int = 0
    blank_amounts: int = 0
    negative_amounts: int = 0
    negative_pairs: int = 0
    blank_counts: int = 0
    blank_times: int = 0
    decimal: str | None = None
    date_order: str | None = None
    time_unit: TimeUnit | None = None
    currencies: list[str] = field(default_factory=list)
    label_values: dict[str, str] | None = None
    repeated_transfers: int = 0
    transfer_id_ignored: bool = False
