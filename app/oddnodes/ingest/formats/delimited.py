"""Text tables, which Polars reads block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mode

import numpy as np
import polars as pl

from oddnodes.core.types import Array
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.formats.headers import Hints, Layout, find_layout
from oddnodes.ingest.formats.quoting import QuoteError, whole_rows
from oddnodes.ingest.formats.separators import split_top
from oddnodes.ingest.formats.text import check_utf8
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import (
    BLOCK_CELLS,
    LINE,
    PADDING,
    Blocks,
    Piece,
    Table,
    column_names,
    trimmed,
)

FIRST_BLOCK_BYTES = 2**17
BLOCK_BYTES = 2**23
_BAD_QUOTE = "a quotation mark is not closed, or text follows a closing one."


def open_delimited(
    source: Source, path: Path, lines: list[str], hints: Hints, skipped: int = 0
) -> Table:
    """`lines` are the file's top lines, of which the first `skipped` are no part of the table."""
    separator, rows = split_top(["\n"] * skipped + lines[skipped:], hints)
    layout = find_layout(source, rows, hints)
    fields = max(len(layout.columns), mode(len(row.cells) for row in rows if row.width))
    source.check_columns(fields - 1)
    above = "".join(lines[: layout.first_line - 1]) or "\ufeff" * lines[0].startswith("\ufeff")
    start = len(above.encode(errors="surrogateescape"))
    check_utf8(source, "".join(layout.columns).encode(errors="surrogateescape"), 1)
    reader = _Reader(source, path, separator, layout, fields, start)
    row_bytes = sum(map(len, lines)) / len(rows)
    return Table(
        source,
        layout.columns,
        layout.has_header,
        reader.blocks,
        Format(format="text", separator=separator, lines_above_data=layout.first_line - 1),
        expected_rows=1 + path.stat().st_size * len(rows) // sum(map(len, lines)),
        point_is_decimal=separator in ", ",
        is_plain=lambda: reader.is_plain,
        # A quarter of the rows, since their length is a guess and pieces can only be joined.
        cut=lambda rows: reader.pieces(min(1 + int(rows * row_bytes / 4), BLOCK_BYTES)),
    )


def _count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


@dataclass
class _Reader:
    source: Source
    path: Path
    separator: str
    layout: Layout
    fields: int  # more than the columns where rows end in a separator
    start: int
    is_plain: bool = True

    def blocks(self) -> Blocks:
        for text, line, lines in self._texts(BLOCK_BYTES):
            yield from self._parse_in_blocks(text, line, lines)

    def pieces(self, most_bytes: int) -> Iterator[Piece]:
        for text, line, lines in self._texts(most_bytes):
            codes = np.frombuffer(text, np.uint8)  # an array is sent without being copied
            yield Piece(lines, partial(self._parse_codes, codes, line, lines))

    def _parse_codes(self, codes: Array, line: int, lines: int) -> Blocks:
        return self._parse_in_blocks(codes.tobytes(), line, lines)

    def _texts(self, most_bytes: int) -> Iterator[tuple[bytes, int, int]]:
        """Whole rows, with the number of their first line and their count of lines."""
        line, size, rest = self.layout.first_line, min(FIRST_BLOCK_BYTES, most_bytes), b""
        with self.path.open("rb") as file:
            file.seek(self.start)
            while text := file.read(size):
                # Most blocks then end with a row, and need not be copied in order to cut them.
                text = b"".join((rest, text, file.readline(size)))
                if not (file.peek(1) or text.endswith(b"\n") or self.source.is_cut):
                    text += b"\n"
                try:
                    text, rest = whole_rows(text, self.separator.encode())
                except QuoteError as error:
                    raise self._error(line + error.args[0], _BAD_QUOTE) from None
                lines = _count_lines(text)
                yield text, line, lines
                line, size = line + lines, most_bytes
                if len(rest) > BLOCK_BYTES:
                    raise self._error(line, "the row does not end. Is a quotation mark missing?")
        if rest and not self.source.is_cut:
            raise self._error(line, _BAD_QUOTE)

    def _parse_in_blocks(self, text: bytes, line: int, lines: int) -> Blocks:
        """Short rows are padded to full width, so a block's size says little about its cells."""
        if lines * self.fields > BLOCK_CELLS:
            half = len(text) // 2
            first = whole_rows(text[:half], self.separator.encode())[0]
            if first:
                above = _count_lines(first)
                yield from self._parse_in_blocks(first, line, above)
                yield from self._parse_in_blocks(text[len(first) :], line + above, lines - above)
                return
        if text:
            yield self._without_spare_fields(self._parse(text, line, lines))

    def _parse(self, text: bytes, line: int, lines: int) -> pl.DataFrame:
        try:
            block = self._read_csv(text, ragged=False)
        except pl.exceptions.PolarsError:
            check_utf8(self.source, text, line)
            self._check_widths(text, line)
            block = self._read_csv(text, ragged=True)
        number = pl.int_range(line, line + len(block))
        if len(block) != lines:
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            number += breaks.cum_sum() - breaks
        block = block.with_columns(number.alias(LINE))
        is_ascii = text.isascii() and b"\0" not in text
        self.is_plain &= is_ascii and not (b"+" in text and (b"E+" in text or b"e+" in text))
        return block if is_ascii and not self._may_be_padded(text) else trimmed(block)

    def _read_csv(self, text: bytes, ragged: bool) -> pl.DataFrame:
        names = column_names(self.fields)
        return pl.read_csv(
            b"%b\n%b" % (self.separator.join(names).encode(), text),
            separator=self.separator,
            quote_char='"' if b'"' in text else None,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=ragged,
        )

    def _may_be_padded(self, text: bytes) -> bool:
        odd = (mark.encode() for mark in '"\t\x1a' if mark != self.separator)
        if any(mark in text for mark in odd):
            return True
        if self.separator == " " or b" " not in text:
            return False
        # The space between a date and its time is no padding.
        codes = np.frombuffer(text, np.uint8)
        spaces = np.flatnonzero(codes == ord(" "))
        beside = np.concatenate([codes[spaces - 1], codes[spaces + 1]])
        return bool(((beside < ord(" ")) | (beside == ord(self.separator))).any())

    def _check_widths(self, text: bytes, line: int) -> None:
        """Refuse the first row that is too wide, unless it holds only separators."""
        separator = self.separator.encode()
        pieces = text.split(b'"')
        pieces[1::2] = (b"\1" * piece.count(b"\n") + piece[:1].strip() for piece in pieces[1::2])
        pieces[1::2] = (piece.replace(separator, b"x") for piece in pieces[1::2])
        for row in b"".join(pieces).split(b"\n"):
            if row.count(separator) >= self.fields and row.strip(separator + PADDING[:6].encode()):
                raise self._too_many_fields(line, row.count(separator) + 1)
            line += 1 + row.count(b"\1")

    def _without_spare_fields(self, block: pl.DataFrame) -> pl.DataFrame:
        spare = column_names(self.fields)[len(self.layout.columns) :]
        if spare and len(wrong := block.filter(pl.any_horizontal(pl.col(spare).is_not_null()))):
            raise self._too_many_fields(wrong[LINE][0], self.fields)
        return block.drop(spare) if spare else block

    def _too_many_fields(self, line: int, fields: int) -> InvalidInputError:
        return self._error(
            line,
            f"the row has {fields} fields, but the table has {len(self.layout.columns)} columns. "
            f"Put quotation marks around values that hold {self.separator!r}.",
        )

    def _error(self, line: int, problem: str) -> InvalidInputError:
        return self.source.error(problem, f"line {line}")
