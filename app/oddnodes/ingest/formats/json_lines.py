"""One JSON object on each line. An inner object's keys become columns such as `from.iban`."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.formats.text import check_utf8
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import BLOCK_CELLS, LINE, Blocks, Table, column_names, trimmed

BLOCK_BYTES = 2**22
_DEEPEST = 5
_WIDE_FLOAT = rb":\s*+([0-9]{16,}+\.[0-9]++(?![eE])|[0-9]++(?:\.[0-9]++)?[eE]\+?[0-9]++)"
_MAY_BE_WIDE = re.compile(_WIDE_FLOAT)
_TEXT_OR_ODD_NUMBER = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN|' + _WIDE_FLOAT)

Keys = tuple[str, ...]  # from the outermost object inwards


def open_json_lines(source: Source, path: Path) -> Table:
    # Writers leave out what is null, so a key may first come on the last line.
    flat: dict[Keys, None] = {}
    nested: dict[Keys, pl.DataType] = {}
    rows = 0
    for lines, numbers in _pieces(source, path):
        try:
            schema = pl.scan_ndjson(b"".join(lines), infer_schema_length=None).collect_schema()
        except pl.exceptions.PolarsError:
            raise _fault(source, lines, numbers) from None
        for keys, kind in _leaves(pl.Struct(schema)):
            if kind.is_nested():
                nested[keys] = kind
            else:
                flat[keys] = None
        source.check_columns(len(flat))
        rows += len(lines)
    # An object that is null throughout a block looks like a plain value there.
    parents = {keys[:depth] for keys in flat for depth in range(1, len(keys))}
    columns = [keys for keys in flat if keys not in parents and keys not in nested]
    has_records = any(
        isinstance(getattr(kind, "inner", None), pl.Struct) for kind in nested.values()
    )
    if not columns or (rows == 1 and has_records and len(columns) < 5):
        raise source.error("this is one JSON document. Save one object on each line instead.")
    cells = dict(zip(column_names(len(columns)), map(_cell, columns), strict=True))

    def blocks() -> Blocks:
        step = BLOCK_CELLS // len(columns)
        for all_lines, all_numbers in _pieces(source, path):
            for first in range(0, len(all_lines), step):
                lines, numbers = all_lines[first : first + step], all_numbers[first : first + step]
                try:
                    block = pl.read_ndjson(b"".join(lines), schema=_as_text(columns).to_schema())
                    block = block.select(**cells).with_columns(pl.Series(LINE, numbers))
                except pl.exceptions.PolarsError:
                    raise _fault(source, lines, numbers) from None
                yield trimmed(block)

    about = Format(format="jsonl", nested_columns=[".".join(keys) for keys in nested])
    return Table(source, [".".join(keys).strip() for keys in columns], True, blocks, about, rows)


def _pieces(source: Source, path: Path) -> Iterator[tuple[list[bytes], list[int]]]:
    """Some lines that are not blank, and their numbers."""
    first = 1
    with path.open("rb") as file:
        while lines := file.readlines(BLOCK_BYTES):
            lines[0] = lines[0].removeprefix(b"\xef\xbb\xbf")
            if source.is_cut and not lines[-1].endswith(b"\n"):
                lines.pop()
            lines = [
                _TEXT_OR_ODD_NUMBER.sub(_respelt, line)
                if b"NaN" in line or _MAY_BE_WIDE.search(line)
                else line
                for line in lines
            ]
            numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
            if numbers:
                yield [lines[number - first] for number in numbers], numbers
            first += len(lines)


def _respelt(found: re.Match[bytes]) -> bytes:
    """Python writes NaN, which JSON lacks. Polars would show a rounded float as a whole id."""
    if found[0] == b"NaN":
        return b"null"
    is_rounded = found[2] and 2**53 <= float(found[2]) < math.inf
    return b':"%.16e"' % float(found[2]) if is_rounded else found[0]


def _leaves(kind: pl.Struct, above: Keys = ()) -> Iterator[tuple[Keys, pl.DataType]]:
    for name, inner in kind.to_schema().items():
        if isinstance(inner, pl.Struct) and len(above) < _DEEPEST:
            yield from _leaves(inner, (*above, name))
        else:
            yield (*above, name), inner  # type: ignore[misc]


def _as_text(columns: list[Keys]) -> pl.Struct:
    """Numbers are read as text too, so that a long id keeps all its digits."""
    inside: dict[str, list[Keys]] = {}
    for name, *rest in columns:
        inside.setdefault(name, []).append(tuple(rest))
    return pl.Struct(
        {name: _as_text(rest) if rest[0] else pl.String for name, rest in inside.items()}
    )


def _cell(keys: Keys) -> pl.Expr:
    cell = pl.selectors.by_name(keys[0]).as_expr()
    for name in keys[1:]:
        cell = cell.struct.field(name)
    return cell


def _fault(source: Source, lines: list[bytes], numbers: list[int]) -> InvalidInputError:
    """Polars does not say which line it cannot read."""

    def refuse_constant(word: str) -> None:
        raise ValueError

    for line, number in zip(lines, numbers, strict=True):
        check_utf8(source, line, number)
        try:
            is_object = isinstance(json.loads(line, parse_constant=refuse_constant), dict)
        except (ValueError, RecursionError):
            is_object = False
        if not is_object:
            problem = "this is no whole JSON object. Save one on each line."
            return source.error(problem, f"line {number}")
    problem = "a key from here on holds a JSON object on some lines, and a plain value on others."
    return source.error(problem, f"line {numbers[0]}")
