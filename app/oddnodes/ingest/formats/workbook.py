"""Excel workbooks."""

from pathlib import Path

import fastexcel
import polars as pl

from oddnodes.ingest.columns.names import key
from oddnodes.ingest.formats.headers import TOP_ROWS, Hints, Row, find_layout
from oddnodes.ingest.formats.workbook_checks import NO_VALUE, checked_workbook
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Choice, Source, listed
from oddnodes.ingest.table import LINE, Table, column_names, trimmed


def open_workbook(source: Source, path: Path, hints: Hints) -> Table:
    content = checked_workbook(source, path)
    try:
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(source, book, hints.sheet)
        cells = _read_cells(book, sheet)
    except BaseException as error:
        if not _is_damage(error):
            raise
        raise source.error("the workbook is damaged. Save it again, or as CSV.") from None
    formulas = cells.select(pl.col(pl.String).str.starts_with(NO_VALUE).fill_null(False))
    marked, cells = cells, cells.with_columns(cells[one.name].set(one, None) for one in formulas)
    filled = cells.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null())).head(TOP_ROWS)
    top = [Row(row[-1], [cell or "" for cell in row[:-1]]) for row in filled.rows()]
    layout = find_layout(source, top, hints)
    data = cells.filter(pl.col(LINE) >= layout.first_line)
    columns = layout.columns + [""] * (cells.width - 1 - len(layout.columns))
    others = [name for name in book.sheet_names if name != sheet]
    about = Format(
        format="xlsx", sheet=sheet, ignored_sheets=others, lines_above_data=layout.first_line - 1
    )
    table = Table(
        source, columns, layout.has_header, lambda: iter([data]), about, len(data), place="row"
    )
    for column, is_formula in enumerate(formulas):
        if len(wrong := marked.filter(is_formula, pl.col(LINE) >= layout.first_line)):
            table.unusable[column] = table.error_at(
                wrong[LINE][0],
                f"the formula in cell {wrong[0, column].removeprefix(NO_VALUE)} has no stored "
                "value. Open the workbook in a spreadsheet, and save it again.",
            )
    return table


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
        field = f"{source.role}_sheet"
        problem = f"set `{field}` to one of the sheets {listed(sheets)}."
        raise source.error(problem, choice=Choice(field, found or sheets))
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
