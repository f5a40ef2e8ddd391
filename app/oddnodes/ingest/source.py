"""One uploaded file on its way to becoming a table, and the errors that name it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from oddnodes.errors import InvalidInputError, LimitError
from oddnodes.settings import Limits

Role = Literal["edges", "features", "labels"]
MOST_ROWS = 2**31 - 1


@dataclass(frozen=True)
class Source:
    name: str  # the user's name for the file
    role: Role
    limits: Limits
    scratch: Path

    def error(self, problem: str, place: str = "") -> InvalidInputError:
        return InvalidInputError(f"{self.name}{', ' if place else ''}{place}: {problem}")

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

    def check_columns(self, columns: int) -> None:
        self.check("max_columns", columns, "columns")

    def check_rows(self, rows: int) -> None:
        if rows > MOST_ROWS:
            raise LimitError(f"{self.name}: a graph holds at most {MOST_ROWS:,} rows.")

    def scratch_file(self, stage: str) -> Path:
        return self.scratch / f"{self.role}.{stage}"


def quoted(value: object) -> str:
    """A user's value for a message: short, and on one line."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: list[str]) -> str:
    more = f" and {len(values) - 20} more" if len(values) > 20 else ""
    return ", ".join(map(quoted, values[:20])) + more
