"""Cells to ids, refusing those that another program has spoilt."""

import polars as pl

from oddnodes.core.graph.ids import END_OF_ID
from oddnodes.ingest.table import Table, as_text

_NULL_WORDS = ["\\N", "NULL"]
_ROUNDED_BY_SPREADSHEET = r"^[0-9][.,][0-9]+E\+[0-9]{2}$"


def id_cells(table: Table, block: pl.DataFrame, columns: list[int]) -> pl.Series:
    """The ids in one column, or in several joined by colons. Null for a blank."""
    parts = [_checked(table, block, column) for column in columns]
    if len(parts) == 1:
        return parts[0]
    # The last part is the account. Its bank alone is nobody, but it is not known without its bank.
    for column, part in zip(columns[:-1], parts, strict=False):
        wrong = part.is_null() & parts[-1].is_not_null()
        table.refuse(block, column, wrong, "should be part of an id. Fill it in.")
    # Escapes keep ("a:b", "c") and ("a", "b:c") apart.
    escaped = (part.str.replace_many(["\\", ":"], ["\\\\", "\\:"]) for part in parts)
    return pl.select(pl.concat_str(escaped, separator=":")).to_series()


def required_ids(table: Table, block: pl.DataFrame, columns: list[int]) -> pl.Series:
    ids = id_cells(table, block, columns)
    problem = "should be an id. Fill it in, or remove the row if it is a total or a note."
    table.refuse(block, columns[-1], ids.is_null(), problem)
    return ids


def _checked(table: Table, block: pl.DataFrame, column: int) -> pl.Series:
    ids = as_text(block.to_series(column))
    if (is_null := ids.is_in(_NULL_WORDS)).any():
        ids = ids.set(is_null.fill_null(False), None)
    if ids.str.contains_any(["E+", END_OF_ID]).any():
        problem = (
            "is a long number that a spreadsheet has rounded, so that accounts would merge. "
            "Export the column again as text."
        )
        table.refuse(block, column, ids.str.contains(_ROUNDED_BY_SPREADSHEET), problem)
        has_nul = ids.str.contains(END_OF_ID, literal=True)
        table.refuse(block, column, has_nul, "holds a NUL character, which no id may.")
    return ids
