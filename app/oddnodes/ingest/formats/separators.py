"""Find the separator of a text table, from its top lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import mode
from typing import Any

from oddnodes.ingest.formats.headers import LONGEST_PREAMBLE, TOP_ROWS, Hints, Row
from oddnodes.ingest.source import KNOWN_FORMATS, Source
from oddnodes.ingest.table import PADDING

SEPARATORS = "\t;|, "  # on a tie the first wins: commas and spaces also occur inside values
TOP_CHARACTERS = 2**18
LONGEST_LINE = 2**21
_COMMENT = re.compile(r'\s*(#|%|//|"?sep=."?\s*$)')
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")
_PLAIN_COMMENT = re.compile(r'\s*((#+|%+|//)(\s|$)|"?sep=."?\s*$)')


def split_top(lines: list[str], hints: Hints) -> tuple[str, list[Row]]:
    """The separator that fits best, and the rows that it gives."""
    splits = {
        separator: _top_rows(lines, separator, hints) for separator in hints.separator or SEPARATORS
    }
    separator = max(splits, key=lambda choice: _fitness(choice, splits[choice], hints))
    return separator, splits[separator]


def top_lines(source: Source, path: Path) -> list[str]:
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
        raise source.error(f"the format is not known. {KNOWN_FORMATS}")
    return lines


def _split(lines: Iterator[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    else:
        after_quote = re.compile(rf'(?<!")" +(?=[{separator}\r\n]|$)')
        lines = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _top_rows(lines: list[str], separator: str, hints: Hints) -> list[Row]:
    """The rows below any leading comments. A comment that names the columns is kept."""
    lines = [line.lstrip("\ufeff") for line in lines]
    leading = next(
        (place for place, line in enumerate(lines) if line.strip() and not _COMMENT.match(line)),
        len(lines),
    )

    def parse(part: list[str], line: int) -> Iterator[Row]:
        reader = _split(iter(part), separator)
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
