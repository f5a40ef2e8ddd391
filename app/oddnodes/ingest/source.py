"""One uploaded file on its way to becoming a table, and the errors that name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from oddnodes.core.graph.wording import abridged
from oddnodes.errors import InvalidInputError, LimitError, Question
from oddnodes.settings import Limits

Role = Literal["edges", "features", "labels"]
KNOWN_FORMATS = "Upload CSV, JSON lines, Parquet, xlsx, camt.053, pacs.008, GML or GraphML."
MOST_ROWS = 2**31 - 1
MOST_PREVIEW_BYTES = 2**28  # a preview runs in the server, outside a job's memory limit


class Upload(NamedTuple):
    name: str  # the user's name for the file, for messages only
    path: Path


class Choice(NamedTuple):
    """The upload field that settles a problem, and its likely values, the likeliest first."""

    field: str
    values: Sequence[str]
    is_ranked: bool = True  # False where no value is likelier than another


@dataclass(frozen=True)
class Source:
    name: str  # the user's name for the file
    role: Role
    limits: Limits
    scratch: Path
    is_preview: bool = False  # only the start of the file is wanted
    is_cut: bool = False  # and the rest has been left off, perhaps in the middle of a row
    part: int = 0

    def error(
        self, problem: str, place: str = "", choice: Choice | None = None
    ) -> InvalidInputError:
        message = f"{self.name}{', ' if place else ''}{place}: {problem}"
        if choice is None:
            return InvalidInputError(message)
        values = list(choice.values)
        assumed = values[0] if values and choice.is_ranked else None
        return InvalidInputError(message, [Question(choice.field, message, values, assumed)])

    def check(self, setting: str, size: float, what: str) -> None:
        """Refuse a size past the limit with this name."""
        limit = getattr(self.limits, setting)
        if size > limit:
            raise LimitError(
                f"{self.name} has more than {limit:,} {what}. "
                f"ODDNODES_{setting.upper()} sets this limit."
            )

    def check_bytes(self, size: float) -> None:
        self.check("max_unpacked_bytes", size, "bytes once unpacked")
        if self.is_preview and size > MOST_PREVIEW_BYTES:
            raise LimitError(
                f"{self.name} can only be read whole, and a preview reads at most "
                f"{MOST_PREVIEW_BYTES:,} bytes. Preview a smaller export, or upload this one."
            )

    def check_columns(self, columns: int) -> None:
        self.check("max_columns", columns, "columns")

    def check_rows(self, rows: int) -> None:
        if rows > MOST_ROWS:
            raise LimitError(f"{self.name}: a graph holds at most {MOST_ROWS:,} rows.")

    def scratch_file(self, stage: str) -> Path:
        return self.scratch / f"{self.role}.{self.part}.{stage}"


def quoted(value: object) -> str:
    """A user's value for a message: short, and on one line."""
    return repr(abridged(str(value)))


def listed(values: list[str]) -> str:
    more = f" and {len(values) - 20} more" if len(values) > 20 else ""
    return ", ".join(map(quoted, values[:20])) + more
