"""Time columns: dates, epoch numbers, or the file's own steps."""

import math
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
import polars as pl

from oddnodes.core.graph.calendar import iso_seconds
from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.partitions.growing import Growing
from oddnodes.core.partitions.stretches import count_where
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Floats
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns import names
from oddnodes.ingest.source import Choice, quoted
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.values.dates import date_parts, evident_order, parse_dates, to_seconds
from oddnodes.ingest.values.numbers import is_missing
from oddnodes.ingest.values.numeric_times import (
    EARLIEST_EPOCH,
    SPREADSHEET_1970,
    SPREADSHEET_2064,
    epoch_seconds,
    short_dates,
    year_first_dates,
)

LARGEST_TIME = 1e19
_ORDERS = ["dmy", "mdy", "ymd"]
_ENDS_IN_TIME_OF_DAY = r"(?i)[t ][0-9]{1,2}[:.][0-9]{2}([:.][0-9]{2}([.,][0-9]+)?)? ?(am|pm)?$"


def parse_time(value: str | float, unit: TimeUnit) -> float:
    """One time from a request, in the unit of a graph's times."""
    try:
        number = float(value)
    except (ValueError, OverflowError):
        number = math.nan
    if abs(number) < LARGEST_TIME:
        return number if unit == "steps" else float(_as_seconds(np.array([number]))[0])
    if unit == "steps":
        raise InvalidInputError(f"`time` is {quoted(value)}, but this graph's times are numbers.")
    text = str(value).strip().encode(errors="replace").decode()
    with suppress(ValueError):  # far quicker for one value, and nearly always enough
        return iso_seconds(text)
    cell = pl.Series([text])
    seconds = parse_dates(cell, lambda: evident_order(cell))[0]
    if seconds is None:
        raise InvalidInputError(
            f"`time` is {quoted(value)}. Give an ISO date, such as 2024-03-25T14:30:00Z, "
            "or seconds since 1970."
        )
    return float(seconds)


def holds_dates(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_temporal()
    parts = date_parts(_first_values(cells))
    # The year has four digits, or else this may be a version or a sort code.
    is_date = parts["c"].is_not_null() & (parts["a"] + " " + parts["c"]).str.contains("[0-9]{4}")
    return (is_date | (parts["needs_order"] & (parts["gap"] == "/"))).sum() > len(parts) / 2


def holds_real_dates(cells: pl.Series) -> bool:
    """Stricter, for a column whose name does not speak of time: codes may look like dates."""
    if cells.dtype != pl.String or not holds_dates(cells):
        return isinstance(cells.dtype, pl.Date | pl.Datetime) and bool(cells.count())
    text = _first_values(cells)
    seconds = parse_dates(text, lambda: evident_order(text) or "dmy")
    return seconds.is_between(0, 4e9).sum() > 0.9 * len(text)


def _first_values(cells: pl.Series) -> pl.Series:
    text = as_text(cells)
    return text.filter(~is_missing(text)).head(1000)


class TimeReader:
    """Collects a time column, or a date and a time of day, block by block."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        way_out: str,
        order: str | None,
        is_default: bool = False,
        zone_column: int | None = None,
    ) -> None:
        """An order that `is_default` holds only where the dates do not show their own."""
        self._table, self._columns, self._way_out = table, columns, way_out
        self._stated, self._has_steps = (None, True) if order == "none" else (order, False)
        self._times = Growing(table.expected_rows, np.float64)
        self._has_dates: bool | None = None
        self._is_default, self._zone_column = is_default, zone_column
        self._recent_forms: list[str] = []
        self.order: str | None = None  # of day, month and year, once a date has needed one

    @property
    def learned(self) -> object:
        return self._has_dates, self.order

    def add(self, block: pl.DataFrame) -> None:
        self._times.extend(self.read(block))

    def read(self, block: pl.DataFrame) -> Floats:
        """Dates as seconds, and numbers as they stand."""
        cells = self._cells(block)
        if isinstance(cells.dtype, pl.Date | pl.Datetime):
            self._has_dates = True
            return self._in_utc(block, cells, to_seconds(cells))
        if self._has_dates is None and len(first := _first_values(cells)):
            numbers = first.cast(pl.Float64, strict=False)
            self._has_dates = numbers.count() < len(first) / 2
        if self._has_dates:
            times = parse_dates(cells, self._use_order, self._recent_forms)
        else:
            times = cells.cast(pl.Float64, strict=False)
            times = times.set((times.abs() >= LARGEST_TIME).fill_null(False), None)
        if times.null_count() > cells.null_count():
            self._refuse(block, cells, times.is_null() & ~is_missing(as_text(cells)))
        return self._in_utc(block, cells, times)

    def finish(self, expected: TimeUnit | None) -> tuple[Floats, TimeUnit | None]:
        return self.settle(self._times.take(), expected, HERE)

    def settle(
        self, times: Floats, expected: TimeUnit | None, workspace: Workspace
    ) -> tuple[Floats, TimeUnit | None]:
        """All that `read` gave, in its unit, and that unit. It is None where all are blank."""
        if np.isnan(high := np.fmax.reduce(times, initial=np.nan)):
            return times, None
        if self._has_dates:
            return times, "seconds"
        if expected == "steps":
            return times, "steps"
        low, each = np.nanmin(times), partial(workspace.computed, len(times))
        name = self._table.columns[self._columns[0]]
        first = _first_values(self._table.sample.to_series(self._columns[0]))
        is_padded = first.str.starts_with("0").any()
        if not is_padded and self._are_spreadsheet_days(times, low, high):
            return each(lambda at: np.round((times[at] - SPREADSHEET_1970) * 86400, 3)), "seconds"
        if (dates := year_first_dates(times, workspace)) is not None:
            return dates, "seconds"
        has_steps = self._has_steps or names.words(name) & (names.PERIOD - {"day"})
        if not has_steps and (readings := short_dates(times, workspace)):
            # Steps of six digits or more are seldom all dates by chance.
            is_telling = high >= 1e6 or (low < high and (is_padded or high >= 1e5))
            if names.is_day(name) or self._stated or is_telling:
                return readings[self._order_of(list(readings))], "seconds"
        # A zero or a -1 stands for "not known" in many systems, and says nothing of the unit.
        if high >= EARLIEST_EPOCH and not count_where(
            len(times), lambda at: (times[at] > 1) & (times[at] < EARLIEST_EPOCH / 10)
        ):
            return each(lambda at: epoch_seconds(times[at])), "seconds"
        return times, "steps"

    def _in_utc(self, block: pl.DataFrame, cells: pl.Series, times: pl.Series) -> Floats:
        """The zone column moves only a time of day that has no zone of its own."""
        if self._zone_column is None:
            return times.to_numpy()
        zones = as_text(block.to_series(self._zone_column))
        is_local = as_text(cells).str.contains(_ENDS_IN_TIME_OF_DAY).fill_null(False)
        zones = zones.set(~is_local | is_missing(zones), None)
        shifts = parse_dates("1970-01-01 00:00 " + zones, lambda: None)
        self._table.refuse(
            block,
            self._zone_column,
            shifts.is_null() & zones.is_not_null(),
            "is not UTC, GMT or an offset such as -08:00. Correct it, or set `time_zone` to none "
            "to read the times as UTC.",
            Choice("time_zone", ["none"]),
        )
        return (times + shifts.fill_null(0)).to_numpy()

    def _are_spreadsheet_days(self, times: Floats, low: float, high: float) -> bool:
        """Days since 1900, as a spreadsheet shows a date that has lost its format."""
        if not SPREADSHEET_1970 < low <= high < SPREADSHEET_2064:
            return False
        name = self._table.columns[self._columns[0]]
        return names.is_day(name) or (
            names.is_moment(name) and count_where(len(times), lambda at: times[at] % 1 > 0) > 0
        )

    def _cells(self, block: pl.DataFrame) -> pl.Series:
        day, *clock = (block.to_series(column) for column in self._columns)
        if not clock:
            return day
        # A spreadsheet gives every date a midnight, and every time of day a date.
        day = as_text(day).str.replace(r"[ T]00:00:00(\.0+)?$", "")
        time_of_day = as_text(clock[0]).str.replace(r"^1899-12-3[01] ", "")
        return day + (" " + time_of_day).fill_null("")

    def _use_order(self) -> str | None:
        self.order = self._order
        return self.order

    @cached_property
    def _order(self) -> str | None:
        if self._stated and not self._is_default:
            return self._stated
        orders = (evident_order(self._cells(block)) for block in self._table.blocks())
        return next(filter(None, orders), self._stated)

    def _order_of(self, possible: list[str]) -> str:
        """The order of dates such as 250324."""
        if self._stated in possible:
            self.order = self._stated
        elif len(possible) == 1 and (self._is_default or not self._stated):
            self.order = possible[0]
        else:
            raise self._table.source.error(
                f"the numbers in {quoted(self._table.label(self._columns[0]))} are dates in the "
                f"order {' or '.join(possible)}. Set `date_order`, to none if they are steps.",
                choice=Choice("date_order", [*possible, "none"]),
            )
        return self.order

    def _refuse(self, block: pl.DataFrame, cells: pl.Series, wrong: pl.Series) -> None:
        if not wrong.any():
            return
        first = as_text(cells).filter(wrong).head(1)
        kind = "a date or a time" if self._has_dates else "a number, as the other times are"
        problem = f"is not {kind}. {self._way_out}"
        choice = None
        if self._has_dates and date_parts(first)["needs_order"][0]:
            problem = (
                f"is no date in the order {self._order}. Correct it, or set `date_order`."
                if self._order
                else "does not show which is the day and which the month. Set `date_order` to "
                "dmy, mdy or ymd."
            )
            choice = None if self._order else Choice("date_order", _ORDERS)
        shown = block.with_columns(cells.alias(block.columns[self._columns[0]]))
        self._table.refuse(shown, self._columns[0], wrong, problem, choice)


def _as_seconds(numbers: Floats) -> Floats:
    dates = year_first_dates(numbers)
    return epoch_seconds(numbers) if dates is None else dates
