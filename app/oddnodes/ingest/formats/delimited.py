"""Text tables. Polars reads regular blocks; the csv module takes odd and faulty ones."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import polars as pl

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.formats.headers import (
    LONGEST_PREAMBLE,
    TOP_ROWS,
    Hints,
    Layout,
    Row,
    find_layout,
)
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import BLOCK_CELLS, LINE, PADDING, Blocks, Table, column_names, trimmed

SEPARATORS = "\t;|, "  # on a tie the first wins: commas and spaces also occur inside values
FIRST_BLOCK_BYTES = 2**17
BLOCK_BYTES = 2**23
TOP_CHARACTERS = 2**18
LONGEST_LINE = 2**21
_COMMENT = re.compile(r'\s*(#|%|//|"?sep=."?\s*$)')
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")
_PLAIN_COMMENT = re.compile(r'\s*((#+|%+|//)(\s|$)|"?sep=."?\s*$)')


def open_delimited(source: Source, path: Path, encoding: str, hints: Hints) -> Table:
    lines = _top_lines(source, path)
    splits = {separator: _top_rows(lines, separator, hints) for separator in SEPARATORS}
    separator = max(splits, key=lambda choice: _fitness(choice, splits[choice], hints))
    rows = splits[separator]
    layout = find_layout(source, rows, hints)
    fields = max(len(layout.columns), mode(len(row.cells) for row in rows if row.width))
    source.check_columns(fields - 1)
    above = "".join(lines[: layout.first_line - 1]) or "\ufeff" * lines[0].startswith("\ufeff")
    start = len(above.encode(errors="surrogateescape"))
    return Table(
        source,
        layout.columns,
        layout.has_header,
        _Reader(source, path, separator, layout, fields, start).blocks,
        Format(
            format="text",
            encoding=encoding,
            separator=separator,
            lines_above_data=layout.first_line - 1,
        ),
        expected_rows=1 + path.stat().st_size * len(rows) // sum(map(len, lines)),
        point_is_decimal=separator in ", ",
    )


def _top_lines(source: Source, path: Path) -> list[str]:
    lines: list[str] = []
    size = filled = 0
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        while filled < TOP_ROWS and len(lines) < 100_000 and (size < TOP_CHARACTERS or filled < 5):
            if not (line := file.readline(LONGEST_LINE)):
                break
            lines.append(line)
            size += len(line)
            filled += bool(line.strip()) and not _PLAIN_COMMENT.match(line)
            if len(line) == LONGEST_LINE or size > 4 * LONGEST_LINE:
                source.check_columns(max(map(line.count, SEPARATORS)))
                raise source.error("the line is too long for a table.", f"line {len(lines)}")
    if lines and re.search(r"[\0-\x08]\0*[^\0\s,;|\"]", lines[0]):
        raise source.error("the format is not known. Upload CSV, Parquet, xlsx, GML or GraphML.")
    return lines


def _count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) or text.count(b"\r")


def _split(lines: Iterator[str], separator: str, strict: bool) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    else:
        after_quote = re.compile(rf'(?<!")" +(?=[{separator}\r\n]|$)')
        lines = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top_rows(lines: list[str], separator: str, hints: Hints) -> list[Row]:
    """The rows below any leading comments. A comment that names the columns is kept."""
    lines = [line.lstrip("\ufeff") for line in lines]
    leading = next(
        (place for place, line in enumerate(lines) if line.strip() and not _COMMENT.match(line)),
        len(lines),
    )

    def parse(part: list[str], line: int) -> Iterator[Row]:
        reader = _split(iter(part), separator, strict=False)
        before = 0
        with suppress(csv.Error):  # the full read reports it
            for cells in reader:
                yield Row(line + before, [cell.strip(PADDING) for cell in cells])
                before = reader.line_num

    rows = [row for row in parse(lines[leading:], leading + 1) if row.width]
    width = mode(len(row.cells) for row in rows) if rows else None
    for place in reversed(range(max(leading - TOP_ROWS, 0), leading)):
        is_plain = _PLAIN_COMMENT.match(lines[place])
        text = lines[place][is_plain.end() :] if is_plain else lines[place]
        for row in parse([text], place + 1):
            if not row.width:
                continue
            is_header = hints.recognised(row) >= 2 and hints.header is not False
            # An id may start with #, so a line that fits the table is no comment.
            if width not in (None, len(row.cells)) or (is_plain and not is_header):
                return rows
            if is_plain:
                return rows if rows and hints.recognised(rows[0]) >= 2 else [row, *rows]
            rows.insert(0, row)
    return rows


def _fitness(separator: str, rows: list[Row], hints: Hints) -> tuple[bool, float]:
    """Best is a separator that reveals a header, then one that gives rows of equal width."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return False, 0.25 * (separator == ",")  # a single column
    names = max(hints.recognised(row) for row in rows[:LONGEST_PREAMBLE])
    share = max(widths.values()) / len(rows)
    if separator == " ":
        # Names and titles hold spaces too, so spaces must explain nearly every row.
        if hints.is_node(" ".join(rows[-1].cells)):
            return False, 0
        if share == 1 and _commas_are_decimal(rows):
            return names >= 2, 1.5
        return names >= 2 and share > 0.7, 0.3 * share
    return names >= 2, share


def _commas_are_decimal(rows: list[Row]) -> bool:
    """As in `a b 1,5`: commas stand only inside numbers, and after the two ids."""
    commas = [(at, cell) for row in rows for at, cell in enumerate(row.cells) if "," in cell]
    return bool(commas) and all(at > 1 and _COMMA_NUMBER.fullmatch(cell) for at, cell in commas)


@dataclass(frozen=True)
class _Reader:
    source: Source
    path: Path
    separator: str
    layout: Layout
    fields: int  # more than the columns where rows end in a separator
    start: int

    def blocks(self) -> Blocks:
        line, offset, size = self.layout.first_line, self.start, FIRST_BLOCK_BYTES
        end = self.path.stat().st_size
        with self.path.open("rb") as file:
            while offset < end:
                file.seek(offset)
                text = file.read(size)
                is_last = offset + len(text) >= end
                lines = _count_lines(text)
                while lines * self.fields > BLOCK_CELLS:  # short rows are padded to full width
                    text, is_last = text[: len(text) // 2], False
                    lines = _count_lines(text)
                if not is_last:
                    text = text[: (text.rfind(b"\n") + 1) or (text.rfind(b"\r", 0, -1) + 1)]
                parsed = self._read_regular(text, line, lines)
                block, used, lines = parsed or self._read_odd(text, line, is_last)
                if not used and size == BLOCK_BYTES:
                    raise self._error(line, "the row does not end. Is a quotation mark missing?")
                yield self._without_spare_fields(block)
                line, offset, size = line + lines, offset + used, BLOCK_BYTES

    def _read_regular(
        self, text: bytes, line: int, lines: int
    ) -> tuple[pl.DataFrame, int, int] | None:
        has_quotes = b'"' in text
        if not text or self._is_odd(text, has_quotes):
            return None
        names = column_names(self.fields)
        header = self.separator.join(names).encode()
        closing = b"" if text.endswith(b"\n") else b"\n"
        try:
            block = pl.read_csv(
                b"".join((header, b"\n", text, closing)),
                separator=self.separator,
                quote_char='"' if has_quotes else None,
                schema=dict.fromkeys(names, pl.String),
            )
        except pl.exceptions.PolarsError:
            return None
        number = pl.int_range(line, line + len(block))
        if len(block) != lines + len(closing):
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            number += breaks.cum_sum() - breaks
        block = block.with_columns(number.alias(LINE))
        spaces = (space.encode() for space in " \t\0\x1a" if space != self.separator)
        is_bare = text.isascii() and not has_quotes and not any(space in text for space in spaces)
        return block if is_bare else trimmed(block), len(text), lines

    def _is_odd(self, text: bytes, has_quotes: bool) -> bool:
        if b"\r" in text and text.count(b"\r") != text.count(b"\r\n"):
            return True
        if has_quotes and (text.count(b'"') % 2 or f'{self.separator} "'.encode() in text):
            return True
        if has_quotes and (text.startswith(b' "') or b'\n "' in text):
            return True
        return self.separator == " " and (
            text.startswith(b" ") or any(odd in text for odd in (b"  ", b"\t", b"\n ", b"#"))
        )

    def _read_odd(self, text: bytes, line: int, is_last: bool) -> tuple[pl.DataFrame, int, int]:
        """The rows that end within the text, and the bytes and lines that they take."""
        try:
            decoded = text.decode()
        except UnicodeDecodeError as error:
            line += text.count(b"\n", 0, error.start)
            raise self._error(line, "the text is not UTF-8 here. Save the file as UTF-8.") from None
        lines = io.StringIO(decoded, newline="").readlines()
        reader = _split(iter(lines), self.separator, strict=True)
        rows, done = [], 0
        try:
            for cells in reader:
                if self.separator == " " and cells[:1] == ["#"]:
                    cells = []
                if len(cells) > self.fields and "".join(cells).strip(PADDING):
                    raise self._too_many_fields(line + done, len(cells))
                rows.append((*(cells + [None] * self.fields)[: self.fields], line + done))
                done = reader.line_num
        except csv.Error:
            if is_last or reader.line_num < len(lines):
                raise self._error(
                    line + done,
                    "a quotation mark is not closed, text follows a closing one, or a field is "
                    "too long.",
                ) from None
        schema = dict.fromkeys(column_names(self.fields), pl.String) | {LINE: pl.Int64}
        block = trimmed(pl.DataFrame(rows, schema, orient="row"))
        return block, len(text) - len("".join(islice(lines, done, None)).encode()), done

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
