"""Tell titles, the header and the first row of data apart, from the top of a file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.names import key, plain_key
from oddnodes.ingest.mapping import COLUMN_FIELDS, Mapping
from oddnodes.ingest.source import Choice, Role, Source, listed

TOP_ROWS = 200
LONGEST_PREAMBLE = 30
# Numbers, amounts and dates: what no column is called.
_VALUE = re.compile(r"[^\w]*\d[\d\W]*([eE][+-]?\d+|[T ]\d\d:.*)?|.*\b\d{4}\b.*\d.*|.*\d.* \d{4}")
_NUMBER = re.compile(r"[\d\W]*\d[\d\W]*")


class Row(NamedTuple):
    line: int
    cells: list[str]  # trimmed

    @property
    def width(self) -> int:
        """Up to the last cell that holds something."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)


class Layout(NamedTuple):
    columns: list[str]
    has_header: bool
    first_line: int  # of the data


@dataclass(frozen=True)
class Hints:
    """What is known before the file is opened."""

    header: bool | None
    sheet: str | None
    column_keys: frozenset[str]  # names that a header is likely to hold
    is_node: Callable[[str], bool]  # whether an earlier file has this id
    header_in_doubt: bool | None = None  # what to take where the file does not show it
    encoding: str | None = None
    directed: bool | None = None
    separator: str | None = None

    def knows(self, cell: str) -> bool:
        return key(cell) in self.column_keys or (
            "(" in cell and plain_key(cell) in self.column_keys
        )

    def recognised(self, row: Row) -> int:
        return len({key(cell) for cell in row.cells if self.knows(cell)})


def hints_for(role: Role, mapping: Mapping, is_node: Callable[[str], bool]) -> Hints:
    mapped = (getattr(mapping, field) or "" for field in COLUMN_FIELDS[role])
    keys = {key(part) for wanted in mapped for part in (wanted, *re.split("[+,]", wanted))}
    keys -= {"", "none", "sign", *filter(str.isdecimal, keys)}
    header, is_inherited = (
        getattr(mapping, f"{role}_header"),
        mapping.is_inherited(f"{role}_header"),
    )
    return Hints(
        header=None if is_inherited else header,
        sheet=getattr(mapping, f"{role}_sheet"),
        column_keys=names.HEADER_KEYS[role] | keys,
        is_node=is_node,
        header_in_doubt=header,
        encoding=mapping.encoding,
        directed=mapping.directed,
    )


def find_layout(source: Source, rows: list[Row], hints: Hints) -> Layout:
    rows = [row for row in rows if row.width]
    if not rows:
        raise source.error("the file is empty.")
    source.check_columns(max(row.width for row in rows))
    place = None if hints.header is False else _find_header(source, rows, hints)
    if place is None:
        # Blank cells at the end of every row are a trailing separator, not a column.
        width = mode(len(row.cells) for row in rows)
        has_title = width > 1 and len(rows[0].cells) == 1 and rows[1].line > rows[0].line + 1
        columns = [""] * min(width, max(row.width for row in rows))
        return Layout(columns, False, rows[has_title].line)
    header, below = rows[place], rows[place + 1 :]
    for row in rows[:place]:
        if below and row.width == header.width > 2 and _values(row) == _values(below[0]) != []:
            raise source.error(
                f"this looks like data, but the header is on line {header.line}. "
                "Move the header to the top.",
                f"line {row.line}",
            )
    width = max(header.width, min(len(header.cells), max(row.width for row in rows[place:])))
    is_underlined = bool(below) and not "".join(below[0].cells).strip("-=:+ ")
    return Layout(header.cells[:width], True, (below[0] if is_underlined else header).line + 1)


def _find_header(source: Source, rows: list[Row], hints: Hints) -> int | None:
    width = mode(row.width for row in reversed(rows))
    top = rows[:LONGEST_PREAMBLE]
    if source.role == "edges":
        scores = [_edge_header_score(row, rows, hints) for row in top]
    else:
        scores = [_node_header_score(row, width, row is top[0], hints) for row in top]
    if max(scores):
        return scores.index(max(scores))
    # Titles and notes are narrower than the table. One blank name may be a row index.
    full = (place for place, row in enumerate(top) if sum(map(bool, row.cells[1:])) >= width - 1)
    place = next(full, 0)
    row, below = rows[place], rows[place + 1 :]
    verdict = hints.header or _is_header(source, row, below, hints)
    verdict = hints.header_in_doubt if verdict is None else verdict
    if verdict is None:
        raise source.error(
            f"{listed(row.cells)} could be column names or data. "
            f"Set `{source.role}_header` to true or false.",
            f"line {row.line}",
            Choice(f"{source.role}_header", ["true", "false"]),
        )
    return place if verdict else None


def _edge_header_score(row: Row, rows: list[Row], hints: Hints) -> float:
    """About how many known names the row holds, if it can be the header at all."""
    known = [column for column, cell in enumerate(row.cells) if hints.knows(cell)]
    if len(known) < 2:
        return 0
    # Beside node3 and node4, node1 and node2 are ids.
    others = (other.cells for other in rows if other.cells != row.cells)
    stems = {cells[column][:-1] for cells in others for column in known if column < len(cells)}
    is_doubtful = {key(row.cells[column]) for column in known} <= names.MAY_BE_IDS
    if is_doubtful and stems.issuperset(row.cells[column][:-1] for column in known):
        return 0
    return len(known) - 0.5 * bool(_values(row))


def _node_header_score(row: Row, width: int, is_first: bool, hints: Hints) -> float:
    known = hints.recognised(row)
    if not known or row.width < width:
        return 0
    # A known name beside numbers heads a table only at the very top, as in id,0,1,2.
    if _values(row) and not (is_first and width > 2 and all(map(str.isdecimal, row.cells[1:]))):
        return 0
    is_data = key(row.cells[0]) not in hints.column_keys and hints.is_node(row.cells[0])
    return 0 if is_data else known


def _is_header(source: Source, row: Row, below: list[Row], hints: Hints) -> bool | None:
    if not row.cells[0] and row.cells[1:] == [str(n) for n in range(len(row.cells) - 1)]:
        return source.role != "edges" or None
    pairs = [
        (cell, [other.cells[column] for other in below if column < len(other.cells)])
        for column, cell in enumerate(row.cells)
        if cell and cell.lower() not in names.MISSING
    ]
    if _values(row):
        # A name may hold a price or a date, but no row of data has two words above numbers.
        words = [(cell, column) for cell, column in pairs if not re.search(r"\d", cell)]
        return sum(_heads(cell, column) for cell, column in words) >= 2 and not any(
            _NUMBER.fullmatch(cell) for cell in row.cells
        )
    id_cells = {cell for other in below for cell in other.cells}
    if id_cells.intersection(cell for cell, _ in pairs) or hints.is_node(row.cells[0]):
        return False
    if any(_heads(cell, column) for cell, column in pairs):
        return True
    if source.role == "labels" and row.cells[row.width - 1].lower() in names.LABEL_WORDS:
        return False
    is_alike = all(not column or _shape(cell) in map(_shape, column) for cell, column in pairs)
    return False if is_alike and not hints.recognised(row) else None


def _heads(cell: str, column: list[str]) -> bool:
    """Whether the cell is a word above a column of numbers, dates, codes or labels."""
    values = [value.lower() for value in column if value and value.lower() not in names.MISSING]
    if not values:
        return False
    if names.LABEL_WORDS.issuperset(values) and cell.lower() not in names.LABEL_WORDS:
        return len(cell) > 1
    return sum(bool(_VALUE.fullmatch(value[:40])) for value in values) > 0.8 * len(values)


def _shape(cell: str) -> str:
    """Codes such as A17 and B3 have one shape, and so have single letters; words have none."""
    if len(cell) <= 3 or any(map(str.isdigit, cell)):
        return re.sub(r"[^\W\d]", "a", re.sub(r"[0-9a-f]{6,}|\d+", "0", cell))
    return cell


def _values(row: Row) -> list[int]:
    return [place for place, cell in enumerate(row.cells) if _VALUE.fullmatch(cell[:40])]
