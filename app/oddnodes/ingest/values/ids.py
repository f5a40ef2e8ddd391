"""Cells to ids, refusing those that another program has spoilt."""

from contextlib import suppress

import polars as pl

from oddnodes.core.graph.ids import END_OF_ID
from oddnodes.ingest.columns import names
from oddnodes.ingest.formats.text import OTHER_ENCODINGS, likelier_encoding
from oddnodes.ingest.source import Choice
from oddnodes.ingest.table import Table, as_text

NULL_WORDS = ("\\N", "NULL", "[NULL]", "(null)", "<null>", "<NA>", "#N/A")
_ROUNDED = r"^[0-9][.,][0-9]+[eE]\+[0-9]{2}$"
# A character of UTF-8, read as two or more of Windows-1252.
_SPLIT_CHARACTER = r"[\xc2-\xf4][\x80-\xbf\u0152-\u02dc\u2013-\u2122]"
_OTHER_SCRIPT = r"[\xa1-\xff]{4}"  # no Western word has so many accents in a row
_MOST_JUDGED = 1000  # ids of a block, to tell their language


def id_cells(
    table: Table, block: pl.DataFrame, columns: list[int], blanks: tuple[str, ...] = NULL_WORDS
) -> pl.Series:
    """The ids in one column, or in several joined by colons. Null for a blank."""
    parts = [_checked(table, block, column, blanks) for column in columns]
    if len(parts) == 1:
        return parts[0]
    # Escapes keep ("a:b", "c") and ("a", "b:c") apart.
    escaped = (part.str.replace_many(["\\", ":"], ["\\\\", "\\:"]).fill_null("") for part in parts)
    ids = pl.select(pl.concat_str(escaped, separator=":")).to_series()
    # A bank without an account is nobody. An account without a bank is often the bank's own.
    is_bank = [bool(names.words(table.columns[column]) & names.BANK_WORDS) for column in columns]
    account = next((p for p, bank in zip(parts[::-1], is_bank[::-1], strict=True) if not bank), ids)
    return ids.set(account.is_null(), None)


def required_ids(table: Table, block: pl.DataFrame, columns: list[int]) -> pl.Series:
    ids = id_cells(table, block, columns)
    problem = "should be an id. Fill it in, or remove the row if it is a total or a note."
    table.refuse(block, columns[-1], ids.is_null(), problem)
    return ids


def _checked(table: Table, block: pl.DataFrame, column: int, blanks: tuple[str, ...]) -> pl.Series:
    cells = block.to_series(column)
    if cells.dtype.is_float():
        is_rounded = cells.fill_nan(None).abs() >= (2**24 if cells.dtype == pl.Float32 else 2**53)
        _refuse_rounded(table, block, column, is_rounded)
    ids = as_text(cells)
    if cells.dtype != pl.String:
        return ids
    has_short_ones = (ids.str.len_bytes() <= max(map(len, blanks))).any()
    if has_short_ones and (is_null := ids.is_in(blanks)).any():
        ids = ids.set(is_null.fill_null(False), None)
    if table.is_plain():
        return ids
    if ids.str.contains_any(["+", END_OF_ID]).any():
        _refuse_rounded(table, block, column, ids.str.contains(_ROUNDED))
        has_nul = ids.str.contains(END_OF_ID, literal=True)
        table.refuse(block, column, has_nul, "holds a NUL character, which no id may.")
    if (is_wide := ids.str.len_bytes() > ids.str.len_chars()).any():
        _refuse_garbled(table, block, column, ids, ids.filter(is_wide))
    return ids


def _refuse_rounded(table: Table, block: pl.DataFrame, column: int, wrong: pl.Series) -> None:
    problem = (
        "is a long number that a spreadsheet or another program has rounded, so that accounts "
        "would merge. Export the column again as text."
    )
    table.refuse(block, column, wrong, problem)


def _refuse_garbled(
    table: Table, block: pl.DataFrame, column: int, ids: pl.Series, wide: pl.Series
) -> None:
    if table.encoding_is_stated:
        problem = f"has a byte that is no {table.about.encoding}. Correct it, or set `encoding`."
        table.refuse(block, column, ids.str.contains("\ufffd", literal=True), problem)
        return
    is_guessed = table.about.encoding == "cp1252"
    suspects = wide.filter(wide.str.contains(_SPLIT_CHARACTER)).unique()
    garbled = [text for text in suspects if _is_bad(text) or (is_guessed and _was_utf8(text))]
    likely = ["utf-8", "cp1252"] if is_guessed else ["utf-8"]
    if is_guessed and not any(map(_was_utf8, garbled)):
        garbled += wide.filter(wide.str.contains(_OTHER_SCRIPT)).head(1).to_list()
        likely = OTHER_ENCODINGS
    if is_guessed and not garbled:
        texts = wide.unique(maintain_order=True).head(_MOST_JUDGED).to_list()
        if other := likelier_encoding(texts):
            garbled = [
                text
                for text in texts
                if text.encode("cp1252", "ignore").decode(other, "replace") != text
            ]
            likely = [other, "cp1252"]
    problem = "looks garbled, so that one account may have two spellings. " + (
        "Set `encoding` to that of the file."
        if is_guessed
        else "Export the file again, or set `encoding` to utf-8 to keep such ids as they are."
    )
    table.refuse(block, column, ids.is_in(garbled), problem, Choice("encoding", likely))


def _is_bad(text: str) -> bool:
    from ftfy.badness import is_bad  # slow to import, and seldom needed

    return is_bad(text)


def _was_utf8(text: str) -> bool:
    with suppress(UnicodeError):
        return bool(text.encode("cp1252").decode())
    return False
