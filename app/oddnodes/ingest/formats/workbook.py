"""Excel workbooks."""

import re
from functools import lru_cache
from pathlib import Path

import fastexcel
import polars as pl

from oddnodes.ingest.columns.names import key
from oddnodes.ingest.formats.headers import TOP_ROWS, Hints, Row, find_layout
from oddnodes.ingest.formats.safe_xml import scan_xml
from oddnodes.ingest.formats.unpacking import zip_archive
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source, listed
from oddnodes.ingest.table import LINE, Table, column_names, trimmed

CELL_BYTES = 32
_REFERENCE = re.compile(r"([A-Za-z]{1,7})([0-9]{1,10})")


def open_workbook(source: Source, path: Path, hints: Hints) -> Table:
    _check_size(source, path)
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheet = _choose_sheet(source, book, hints.sheet)
        cells = _read_cells(book, sheet)
    except BaseException as error:
        if not _is_damage(error):
            raise
        raise source.error("the workbook is damaged. Save it again, or as CSV.") from None
    filled = cells.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null())).head(TOP_ROWS)
    top = [Row(row[-1], [cell or "" for cell in row[:-1]]) for row in filled.rows()]
    layout = find_layout(source, top, hints)
    data = cells.filter(pl.col(LINE) >= layout.first_line)
    columns = layout.columns + [""] * (cells.width - 1 - len(layout.columns))
    others = [name for name in book.sheet_names if name != sheet]
    about = Format(
        format="xlsx", sheet=sheet, ignored_sheets=others, lines_above_data=layout.first_line - 1
    )
    return Table(
        source, columns, layout.has_header, lambda: iter([data]), about, len(data), place="row"
    )


def _is_damage(error: BaseException) -> bool:
    # A panic in the reader's Rust code has a class that cannot be imported.
    return isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException"


def _choose_sheet(source: Source, book: fastexcel.ExcelReader, wanted: str | None) -> str:
    sheets = book.sheet_names
    if wanted is not None:
        found = [name for name in sheets if name.casefold() == wanted.casefold()]
        found = found or [name for place, name in enumerate(sheets, 1) if str(place) == wanted]
    else:
        found = [name for name in sheets if key(name) == source.role] or sheets
        if len(found) > 1:
            # A sheet of one column holds notes.
            loaded = (book.load_sheet(name, header_row=None, n_rows=1) for name in found)
            found = [one.name for one in loaded if one.width > 1 and one.visible == "visible"]
    if len(found) != 1:
        raise source.error(f"set `{source.role}_sheet` to one of the sheets {listed(sheets)}.")
    return found[0]


def _read_cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text, with the number of its row."""
    texts, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        # The reader rounds numbers to nine places as it turns them into text.
        is_rounded = (
            (text.cast(pl.Float64, strict=False) - number).abs().is_between(0, 1e-8, "right")
        )
        columns.append(number.cast(pl.String).zip_with(is_rounded.fill_null(False), text))
    filled = [cells for cells in columns if cells.null_count() < len(cells)]
    filled = filled or [pl.Series(dtype=pl.String)]
    cells = pl.DataFrame(dict(zip(column_names(len(filled)), filled, strict=True)))
    return trimmed(cells).with_columns(pl.int_range(pl.len()).alias(LINE) + 1)


def _check_size(source: Source, path: Path) -> None:
    """The reader holds a sheet as one full rectangle, with a copy of its text in every cell."""
    with path.open("rb") as packed, zip_archive(source, packed) as archive:
        text_lengths: list[int] = []
        members = sorted(archive.infolist(), key=lambda part: "sharedS" not in part.filename)
        for member in members:
            with archive.open(member) as stream:
                if b"<" in stream.read(4):
                    stream.seek(0)
                    extent = _Extent(text_lengths)
                    scan_xml(source, stream, extent.on_element, extent.on_text)
                    extent.check(source)


class _Extent:
    """How far the values of one sheet reach."""

    def __init__(self, text_lengths: list[int]) -> None:
        self.text_lengths = text_lengths
        self.row = self.column = self.rows = self.columns = self.values = self.text_bytes = 0
        self.inside = self.kind = ""

    def on_element(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self.kind = attributes.get("t", "")
            self.column += 1
            if reference := _REFERENCE.match(attributes.get("r", "")):
                self.column, self.row = _column_number(reference[1]), int(reference[2])
        elif name in ("v", "is"):
            self.values += 1
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            self.inside = "reference" if self.kind == "s" else ""
        elif name == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif name == "si":
            self.text_lengths.append(0)
            self.inside = "text"

    def on_text(self, text: str) -> None:
        if self.inside == "text":
            self.text_lengths[-1] += len(text)
        elif self.inside == "reference" and text.isdecimal():
            self.text_bytes += sum(self.text_lengths[int(text) : int(text) + 1])

    def check(self, source: Source) -> None:
        area = self.rows * self.columns
        source.check_columns(self.columns)
        source.check_bytes(area * CELL_BYTES + self.text_bytes)
        if area > max(5_000_000, 50 * self.values):
            raise source.error(
                f"a sheet reaches to row {self.rows} and column {self.columns}, but is nearly "
                "empty. Delete the stray cells."
            )


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
