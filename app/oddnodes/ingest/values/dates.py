"""Written dates to seconds since 1970. A time without a zone is in UTC."""

from collections.abc import Callable

import polars as pl

# One format for a whole column is several times faster than the pattern below.
_COMMON_DAYS = {
    "ymd": ["%Y-%m-%d", "%Y/%m/%d"],
    "dmy": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y"],
}
_COMMON_CLOCKS = ["", " %H:%M"] + [
    f"{gap}%H:%M:%S{rest}" for rest in ("", "Z", "%.f", "%.f%#z") for gap in "T "
]
_YEAR_1000 = -30_610_224_000
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<gap>[-/. ]) ?"
    r"(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/., ] ?(?<c>[0-9]{1,4}))?"
    r"(?:(?:t|,? +)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2}(?:[.,][0-9]+)?))? ?(?<half>am|pm)?)?"
    r" ?(?:z|utc|gmt)?(?:(?<east>[+-])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?$"
)


def to_seconds(moments: pl.Series) -> pl.Series:
    return moments.dt.epoch("us") / 1e6


def parse_dates(
    text: pl.Series, order: Callable[[], str | None], recent: list[str] | None = None
) -> pl.Series:
    """Null for what is no date. `order` is asked only about dates such as 01/02/2024.

    `recent` keeps the form that was found, to be tried first on the column's next block.
    """
    recent = [] if recent is None else recent
    first = text.drop_nulls().head(1)
    days = _COMMON_DAYS[(first.str.contains("^[0-9]{1,2}[-/.][0-9]").any() and order()) or "ymd"]
    forms = [*recent, *(day + clock for day in days for clock in _COMMON_CLOCKS)]
    form = next((form for form in forms if _in_format(first, form).count()), "%Y-%m-%d")
    recent[:] = [form]
    seconds = _in_format(text, form)
    if seconds.null_count() > text.null_count():
        rest = text.filter(seconds.is_null()).drop_nulls().unique()
        parts = date_parts(rest)
        found = _from_parts(parts, order() if parts["needs_order"].any() else None)
        seconds = seconds.fill_null(text.replace_strict(rest, found, default=None))
    return seconds


def date_parts(text: pl.Series) -> pl.DataFrame:
    """The date's three fields `a`, `b` and `c` in the order written, and its time of day."""
    usual = text.str.normalize("NFKC").str.to_lowercase()
    parts = usual.str.extract_groups(_DATE).struct.unnest()
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    is_numeric = a.str.contains("^[0-9]{1,2}$") & b.str.contains("^[0-9]") & c.is_not_null()
    may_start_with_year = (c.str.len_bytes() <= 2) & (pl.col("gap") == "-")
    return parts.with_columns(
        needs_order=is_numeric.fill_null(False), may_start_with_year=may_start_with_year
    )


def evident_order(text: pl.Series) -> str | None:
    """The order that a day past the 12th gives away."""
    parts = date_parts(text.unique()).filter("needs_order", ~pl.col("may_start_with_year"))
    day_first, month_first = ((parts[field].cast(pl.Int32) > 12).sum() for field in "ab")
    if not day_first and not month_first:
        return None
    return "dmy" if day_first >= month_first else "mdy"


def _in_format(text: pl.Series, form: str) -> pl.Series:
    seconds = to_seconds(text.str.to_datetime(form, time_unit="us", strict=False, cache=False))
    # %Y also takes the 25 of 25/03/15.
    return seconds.set((seconds < _YEAR_1000).fill_null(False), None)


def _from_parts(parts: pl.DataFrame, order: str | None) -> pl.Series:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    needs_order = pl.col("needs_order")
    year_first = a.str.contains("^[0-9]{4}$") | (needs_order & (order == "ymd"))
    month_first = a.str.contains("^[a-z]") | (needs_order & (order == "mdy"))
    year = pl.when(year_first).then(a).otherwise(c)
    month = pl.when(month_first).then(a).otherwise(b).replace(_MONTHS)
    day = pl.when(year_first).then(c.fill_null("1")).when(month_first).then(b).otherwise(a)
    year = year.str.replace("^([0-6][0-9])$", "20${1}").str.replace("^([7-9][0-9])$", "19${1}")
    year = pl.when(year.str.contains("^[1-9][0-9]{3}$")).then(year)
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    half, hour = pl.col("half"), number("hour")
    is_valid = (hour <= pl.when(half.is_null()).then(24).otherwise(12)) & (number("minute") < 60)
    is_valid &= (number("second") < 61) & (c.is_not_null() | (pl.col("gap") != "."))
    if order is None:
        is_valid &= ~needs_order | ((a == b) & ~pl.col("may_start_with_year"))
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone = number("zone_hour") * 60 + number("zone_minute")
    minutes = (
        hour * 60 + number("minute") - pl.when(pl.col("east") == "-").then(-zone).otherwise(zone)
    )
    seconds = date.dt.epoch("s") + minutes * 60 + number("second")
    return parts.select(pl.when(is_valid).then(seconds)).to_series()
