"""Times written as bare numbers: seconds since 1970, and dates such as 20240325 or 250324."""

import numpy as np
import polars as pl

from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Floats
from oddnodes.ingest.table import as_text
from oddnodes.ingest.values.dates import to_seconds

EARLIEST_EPOCH = 1e8  # 1973; smaller numbers are steps
LATEST_EPOCH = 1e11  # larger ones are milliseconds, or finer
SPREADSHEET_1970, SPREADSHEET_2064 = 25_569, 60_000  # in days since 1900
_RECENT = 7.9e8, 2.2e9  # 1995 to 2039
_YEAR_1900, _YEAR_2100 = -2_208_988_800, 4_102_444_800
_YEAR_FIRST = {"%Y%m%d": 1, "%Y%m%d%H%M": 1e4, "%Y%m%d%H%M%S": 1e6}
_SIX_DIGITS = {"ymd": "%y%m%d", "dmy": "%d%m%y", "mdy": "%m%d%y"}
_EIGHT_DIGITS = {"dmy": "%d%m%Y", "mdy": "%m%d%Y"}


def epoch_seconds(numbers: Floats) -> Floats:
    for _ in ("milli", "micro", "nano"):
        if (is_finer := np.abs(numbers) >= LATEST_EPOCH).any():
            numbers = np.where(is_finer, numbers / 1000, numbers)
    return numbers


def year_first_dates(numbers: Floats, workspace: Workspace = HERE) -> Floats | None:
    """Dates such as 20240325, if every number is one."""
    low, high = _span(numbers)
    for form, scale in _YEAR_FIRST.items():
        if 1900_01_01 * scale <= low <= high < 2100_01_01 * scale:
            return _in_form(numbers, form, 0, workspace)
    return None


def short_dates(numbers: Floats, workspace: Workspace = HERE) -> dict[str, Floats]:
    """Each order in which all the numbers are dates such as 250324, the narrowest span first."""
    low, high = _span(numbers)
    if not 1_01_00 < low <= high < 31_13_0000:
        return {}
    forms, digits = (_SIX_DIGITS, 6) if high < 1e6 else (_EIGHT_DIGITS, 8)
    readings = {order: _in_form(numbers, form, digits, workspace) for order, form in forms.items()}
    valid = {order: times for order, times in readings.items() if times is not None}
    return dict(sorted(valid.items(), key=lambda one: np.nanmax(one[1]) - np.nanmin(one[1])))


def holds_recent_epochs(cells: pl.Series) -> bool:
    """Amounts and ids spread more widely than the seconds of a few decades."""
    low, high = _span(epoch_seconds(_numbers(cells)))
    return _RECENT[0] <= low <= high <= _RECENT[1]


def holds_digit_dates(cells: pl.Series, short: bool = False) -> bool:
    numbers = _numbers(cells)
    return year_first_dates(numbers) is not None or (short and bool(short_dates(numbers)))


def holds_spreadsheet_days(cells: pl.Series) -> bool:
    low, high = _span(_numbers(cells))
    return SPREADSHEET_1970 < low <= high < SPREADSHEET_2064


def _numbers(cells: pl.Series) -> Floats:
    """None of them, unless nearly all the cells are numbers."""
    numbers = as_text(cells).cast(pl.Float64, strict=False).drop_nulls()
    return numbers.to_numpy() if len(numbers) >= 0.9 * cells.count() else np.empty(0)


def _span(numbers: Floats) -> tuple[float, float]:
    """A zero stands for "not known" in many systems."""
    low, high = np.inf, -np.inf
    for some in map(numbers.__getitem__, stretches(len(numbers))):
        known = (some != 0) & ~np.isnan(some)
        low, high = some.min(initial=low, where=known), some.max(initial=high, where=known)
    return low, high


class _NoDatesError(Exception):
    pass


def _in_form(numbers: Floats, form: str, digits: int, workspace: Workspace) -> Floats | None:
    def dates(rows: slice) -> Floats:
        some = numbers[rows]
        text = as_text(pl.Series(np.where(some == 0, np.nan, some))).str.zfill(digits)
        seconds = to_seconds(text.str.to_datetime(form, time_unit="us", strict=False))
        if seconds.count() < text.count() or not seconds.is_between(_YEAR_1900, _YEAR_2100).all():
            raise _NoDatesError
        return seconds.to_numpy()

    try:
        return workspace.computed(len(numbers), dates)
    except _NoDatesError:
        return None
