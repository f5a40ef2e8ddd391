"""A file of any format as blocks of rows, so that memory does not grow with its text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import polars as pl

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns.names import key
from oddnodes.ingest.report import FileRead, Format
from oddnodes.ingest.source import Choice, Source, listed, quoted
from oddnodes.ingest.tally import Tally

# A block has the file's columns in order, named by `column_names`, and then LINE.
LINE = "line"
Blocks = Iterator[pl.DataFrame]
BLOCK_CELLS = 4_000_000
LINES_PER_PART = 2**40  # in a table of several parts, LINE also tells the part
MOST_ID_PARTS = 10
PADDING = " \t\r\n\0\x1a\x85\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"


def column_names(width: int) -> list[str]:
    return [str(column) for column in range(width)]


def trimmed(block: pl.DataFrame) -> pl.DataFrame:
    """Text without its surrounding spaces, and null where nothing is left."""
    text = pl.col(pl.String).str.strip_chars(PADDING)
    return block.with_columns(text).with_columns(
        pl.when(pl.col(pl.String) != "").then(pl.col(pl.String)).name.keep()
    )


def count_text_bytes(block: pl.DataFrame) -> int:
    lengths = block.select(pl.col(pl.String).str.len_bytes(), pl.col(pl.Binary).bin.size())
    return sum(int(column.cast(pl.Int64).sum()) for column in lengths)


def as_text(cells: pl.Series) -> pl.Series:
    """Typed cells as a CSV would show them. Whole floats are integers that once met a blank."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Decimal) and cells.dtype.scale:
        return cells.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
    return cells.cast(pl.String)


def _never() -> bool:
    return False


class Piece(NamedTuple):
    """Some of a table's rows, in a form that another process can be sent and can read."""

    rows: int
    read: Callable[[], Blocks]


class NoFileError(Exception):
    """A table that was sent to another process has left its file behind."""


@dataclass
class Table:
    source: Source
    columns: list[str]
    has_header: bool
    read_blocks: Callable[[], Blocks]  # trimmed blocks, from the first row of data
    about: Format
    expected_rows: int  # a guess, for showing progress
    place: str = "line"  # what LINE counts
    point_is_decimal: bool = True  # False where 1.234 may well be a thousand and more
    directed: bool | None = None  # graph formats say so themselves,
    nodes: pl.Series | None = None  # and may list nodes that have no edge
    # Whether the blocks so far are ASCII, with no NUL or exponent, so that no id can be spoilt.
    is_plain: Callable[[], bool] = _never
    encoding_is_stated: bool = False
    unusable: dict[int, InvalidInputError] = field(default_factory=dict)  # by column
    part_places: list[tuple[Source, str]] = field(default_factory=list)
    twin_files: tuple[str, str] | None = None  # the names of two parts with the same bytes
    tally: Tally = field(default_factory=Tally)
    # `pieces`, where a format can be cut without being parsed.
    cut: Callable[[int], Iterator[Piece]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy can word errors and judge blocks, but reads nothing."""
        left_behind = {"read_blocks": _no_file, "is_plain": _never, "cut": None, "nodes": None}
        return {name: value for name, value in vars(self).items() if name != "sample"} | left_behind

    def blocks(self) -> Blocks:
        """The rows of data. A pass that reaches the end leaves its counts in `tally`."""
        tally = Tally()
        yield from self.data_in(self.read_blocks(), tally)
        if not tally.rows and self.source.role != "edges":  # a day may have no transfers
            raise self.source.error("the file has no rows of data.")
        self.tally = tally

    def data_in(self, blocks: Blocks, tally: Tally) -> Blocks:
        for block in blocks:
            first = block.to_series(0)
            if first.has_nulls():
                filled = block.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
                tally.blank_rows += len(block) - len(filled)
                block = filled
            if self.has_header and first.dtype == pl.String and self._may_repeat_header(first):
                data = block.filter(~self._is_header())
                tally.repeated_headers += len(block) - len(data)
                block = data
            tally.rows += len(block)
            if len(block):
                yield block

    def pieces(self, rows: int) -> Iterator[Piece]:
        """What `read_blocks` gives, in pieces of up to about so many rows."""
        if self.cut:
            return self.cut(rows)
        slices = (some for block in self.read_blocks() for some in block.iter_slices(rows))
        return (Piece(len(some), partial(iter, [some])) for some in slices)

    @cached_property
    def sample(self) -> pl.DataFrame:
        schema = dict.fromkeys(column_names(len(self.columns)), pl.String) | {LINE: pl.Int64}
        return next(self.blocks(), pl.DataFrame(schema=schema)).head(2000)

    def change_blocks(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        read_blocks = self.read_blocks
        self.read_blocks, self.cut = lambda: map(change, read_blocks()), None
        vars(self).pop("sample", None)

    def distinct(self, column: int, most: int) -> list[str]:
        """The column's values in all rows, the commonest first, with "" for a blank."""
        counts: Counter[str] = Counter()
        for block in self.blocks():
            values = as_text(block.to_series(column)).fill_null("").alias("value").value_counts()
            counts.update(dict(values.sort("value").iter_rows()))
            if len(counts) > most:
                break
        return [value for value, _ in counts.most_common(most)]

    def require(self, columns: Iterable[int]) -> None:
        """Refuse a column that could not be read. While it is unused, that does no harm."""
        for column in columns:
            if column in self.unusable:
                raise self.unusable[column]

    def option(self, *columns: int) -> str:
        """What to set a field to in order to name these columns."""
        return "+".join(
            self.columns[column]
            if self.columns[column] and self._matches(self.columns[column]) == [column]
            else str(column + 1)
            for column in columns
        )

    def label(self, column: int) -> str:
        """The column's name, or its position where it has none."""
        return self.columns[column] or f"column {column + 1}"

    def labels(self, columns: list[int]) -> list[str]:
        return [self.label(column) for column in columns]

    def others(self, used: list[int | None]) -> list[int]:
        return sorted(set(range(len(self.columns))).difference(used))

    def named(self, keys: frozenset[str]) -> list[int]:
        return [column for column, name in enumerate(self.columns) if key(name) in keys]

    def find(self, option: str, wanted: str, most: int = 1) -> list[int]:
        """The columns that a mapping field names: one, several joined by `+`, or `none`."""
        if wanted.strip().lower() == "none":
            return []
        is_one_name = any(name.casefold() == wanted.strip().casefold() for name in self.columns)
        found: list[int] = []
        for part in [wanted] if is_one_name else wanted.split("+"):
            matches = self._matches(part.strip())
            if found and matches and not part.strip().isdecimal():
                # Of two columns named Account (or Account and Account.1), the one beside its bank.
                twins = self.named(frozenset({key(part) + "1"}))
                matches = [min(matches + twins, key=lambda twin: abs(twin - found[-1] - 0.1))]
            if len(matches) != 1:
                problem = "several columns have that name" if matches else "there is no such column"
                likely = map(self.option, matches) if part == wanted else ()
                problem = f"`{option}` is {quoted(part)}, but {problem}"
                raise self.choice_error(problem, option, list(likely))
            found += matches
        if len(found) > most:
            raise self.choice_error(f"`{option}` joins too many columns", option)
        return found

    def choice_error(
        self, problem: str, option: str, likely: Sequence[str] = ()
    ) -> InvalidInputError:
        columns = self.others([])
        return self.source.error(
            f"{problem}. Set `{option}` to a column's name or position. The columns are "
            f"{listed(self.labels(columns))}.",
            choice=Choice(option, likely or list(map(self.option, columns[:50])), bool(likely)),
        )

    def error_at(self, line: int, problem: str, choice: Choice | None = None) -> InvalidInputError:
        part, line = divmod(int(line), LINES_PER_PART)
        source, place = self.part_places[part] if self.part_places else (self.source, self.place)
        return source.error(problem, f"{place} {line}", choice)

    def refuse(
        self,
        block: pl.DataFrame,
        column: int,
        wrong: pl.Series,
        problem: str,
        choice: Choice | None = None,
    ) -> None:
        """Raise for the first cell of the column that is wrong, if any is."""
        if wrong.any():
            row = wrong.arg_true()[0]
            cell = as_text(block.to_series(column).slice(row, 1))[0]
            value = "the blank" if cell is None else quoted(cell)
            raise self.error_at(
                block[LINE][row], f"{value} in {quoted(self.label(column))} {problem}", choice
            )

    def describe(self, used: dict[str, list[int]], ignored: list[int]) -> FileRead:
        self.require(self.others([*ignored]))
        return FileRead(
            **vars(self.about),
            file=self.source.name,
            header=self.has_header,
            rows=self.tally.rows,
            blank_rows=self.tally.blank_rows,
            repeated_headers=self.tally.repeated_headers,
            columns={role: "+".join(self.labels(found)) for role, found in used.items() if found},
            ignored_columns=self.labels(ignored),
        )

    def _matches(self, wanted: str) -> list[int]:
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return [int(wanted) - 1]
        labels = self.labels(self.others([]))
        exact = [column for column, label in enumerate(labels) if label == wanted]
        return exact or [column for column, label in enumerate(labels) if key(label) == key(wanted)]

    def _may_repeat_header(self, first: pl.Series) -> bool:
        return len(self.columns) > 1 and first.eq_missing(self.columns[0] or None).any()

    def _is_header(self) -> pl.Expr:
        """Files that were joined end to end repeat their header."""
        return pl.all_horizontal(
            pl.nth(column).cast(pl.String).eq_missing(name or None)
            for column, name in enumerate(self.columns)
        )


def _no_file() -> Blocks:
    raise NoFileError
