"""Numbers as people write them: either decimal mark, grouped digits, signs and units."""

import polars as pl

from oddnodes.core.types import Floats
from oddnodes.ingest.columns import names
from oddnodes.ingest.source import Choice, quoted
from oddnodes.ingest.table import Table


def _pattern(mark: str, group: str) -> str:
    whole = (
        rf"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]{{1,3}}([ '\u2019][0-9]{{3}})+"
        rf"|[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}}"  # lakhs and crores
    )
    return rf"^[+-]?(({whole})({mark}[0-9]*)?|{mark}[0-9]+)([eE][+-]?[0-9]+)?$"


_NUMBER = {"point": _pattern(r"\.", ","), "comma": _pattern(",", r"\.")}
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|[A-Z]{3} "
_DRESSED = (
    rf"^(?<lead>[(+-]?) ?(?<before>{_CURRENCY})? *(?<sign>[(+-]?)"
    r"(?<digits>[0-9.,]([0-9.,' \u2019]*[0-9])?([eE][+-]?[0-9]+)?)"
    r"(?<trail>[)-]?)(?<after> ?(\p{Sc}|%|[A-Z]{3})| \pL+\.?)?(?<close>\)?)$"
)
# `100.00 CR`, `Dr 5` and the like, on the amounts of a statement.
_SIDE = r"^(?i:{0})\.?\s*([^\pL\s])|([^\pL\s(])\s*\(?(?:(?i:{0})|{1})\.?\)?$"
CREDIT_SIDE, DEBIT_SIDE = _SIDE.format("cr", "C|H"), _SIDE.format("dr|db", "D|S")
_EITHER_SIDE = _SIDE.format("cr|dr|db", "[CHDS]")


def marked_sides(cells: pl.Series) -> list[str]:
    sides = (CREDIT_SIDE, DEBIT_SIDE) if cells.dtype == pl.String else ()
    return [side for side in sides if cells.str.contains(side).any()]


def without_side(text: pl.Series) -> pl.Series:
    return text.str.replace(_EITHER_SIDE, "${1}${2}")


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(names.MISSING).fill_null(True)


def holds_numbers(cells: pl.Series) -> bool | None:
    """Whether most of the cells are numbers; None where all are missing."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    if cells.cast(pl.Float64, strict=False).is_finite().sum() > len(cells) / 2:
        return True
    text = cells.filter(~is_missing(cells)).head(2000)
    if not len(text):
        return None
    digits = _undress(text)["digits"]
    is_number = digits.str.contains("|".join(_NUMBER.values())).fill_null(False)
    return (is_number | text.cast(pl.Float64, strict=False).is_not_null()).sum() >= len(text) / 2


class NumberReader:
    """Reads the number columns of one table, which share a decimal mark."""

    def __init__(
        self, table: Table, columns: list[int], decimal: str | None, is_default: bool = False
    ) -> None:
        """A mark that `is_default` holds only where the numbers do not show their own."""
        self._table, self._columns = table, columns
        self.units: dict[int, str] = {}
        self._default = decimal
        self.decimal = None if is_default else decimal  # None until a number has a mark

    def read(self, block: pl.DataFrame, column: int, way_out: str) -> Floats:
        """The column's values, with NaN for a missing one."""
        cells = block.to_series(column)
        if cells.dtype == pl.Float32 or cells.dtype.is_temporal():
            cells = cells.cast(pl.String)  # 0.1 stays 0.1, as in the same table saved as text
        values = cells.cast(pl.Float64, strict=False)
        is_plain = values.null_count() == cells.null_count() and not self.units.get(column)
        if cells.dtype != pl.String or (is_plain and self._reads_as_it_is(cells)):
            if values.null_count() < len(values):
                self.units[column] = ""
            return values.to_numpy()
        return self._read_written(block, column, cells, way_out).to_numpy()

    def _reads_as_it_is(self, text: pl.Series) -> bool:
        if self.decimal == "point" or not text.str.contains(".", literal=True).any():
            return True
        return self._mark() == "point"

    def _read_written(
        self, block: pl.DataFrame, column: int, text: pl.Series, way_out: str
    ) -> pl.Series:
        parts = _undress(text)
        digits = parts["digits"]
        mark = self._mark() if digits.str.contains("[.,]").any() else "point"
        if mark is None:
            self._table.refuse(
                block,
                column,
                digits.str.contains(_NUMBER["point"]) & digits.str.contains("[.,]"),
                "has a decimal or a thousands mark. Set `decimal` to point or comma.",
                Choice("decimal", ["point", "comma"]),
            )
        plain = digits.str.replace_all(r"[. '\u2019]" if mark == "comma" else r"[, '\u2019]", "")
        values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        values = values.set(~digits.str.contains(_NUMBER[mark or "point"]).fill_null(True), None)
        values *= parts["factor"]
        if values.null_count() > text.null_count():
            special = text.cast(pl.Float64, strict=False)
            values = values.fill_null(special.set(special.is_finite().fill_null(False), None))
            marked = f" with a decimal {self.decimal}" if self.decimal else ""
            wrong = values.is_null() & ~is_missing(text)
            self._table.refuse(block, column, wrong, f"is not a number{marked}. {way_out}")
        units = parts["unit"].set(~values.is_finite().fill_null(False), None)
        if units.null_count() < len(units):
            unit = self.units.setdefault(column, units.drop_nulls()[0])
            above = f"are in {quoted(unit)}" if unit else "have no unit"
            self._table.refuse(
                block,
                column,
                units != unit,
                f"differs in its unit from the values above it, which {above}. {way_out}",
            )
        return values

    def _mark(self) -> str | None:
        self.decimal = self.decimal or self._evident_mark()
        return self.decimal

    def _evident_mark(self) -> str | None:
        """The mark of the first numbers that can be read in only one way."""
        has_commas = False
        for block in self._table.blocks():
            for column in self._columns:
                text = block.to_series(column)
                if text.dtype != pl.String or not holds_numbers(text := without_side(text)):
                    continue
                digits = _undress(text.filter(text.str.contains("[.,]")))["digits"]
                point, comma = (digits.str.contains(pattern) for pattern in _NUMBER.values())
                if (point != comma).any():
                    return "point" if point.sum() >= comma.sum() else "comma"
                has_commas |= digits.str.contains(",", literal=True).any()
        return self._default or (
            "point" if self._table.point_is_decimal and not has_commas else None
        )


def _undress(text: pl.Series) -> pl.DataFrame:
    """Each cell's `digits`, its `unit`, and the `factor` that its sign or a % stands for."""
    if text.str.contains(r"^[+-]?[0-9.,]+$").all():
        return text.to_frame("digits").with_columns(unit=pl.lit(""), factor=1.0)
    usual = text.str.normalize("NFKC").str.replace(r"[\u2212\u2013]", "-")
    parts = usual.str.extract_groups(_DRESSED).struct.unnest()
    signs = pl.concat_str("lead", "sign", "trail", "close")
    sign = signs.replace_strict({"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}, default=None)
    unit = pl.concat_str("before", "after", ignore_nulls=True).str.strip_chars()
    factor = pl.when(unit == "%").then(sign / 100).otherwise(sign)
    return parts.select("digits", unit=unit, factor=factor)
