"""Which column says when a transfer was made."""

from collections.abc import Iterator

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import as_text
from oddnodes.ingest.values.numbers import holds_numbers
from oddnodes.ingest.values.numeric_times import (
    holds_digit_dates,
    holds_recent_epochs,
    holds_spreadsheet_days,
)
from oddnodes.ingest.values.times import holds_dates, holds_real_dates

_TIME_OF_DAY = r"^(1899-12-3[01] )?[0-9]{1,2}:[0-9]{2}"
_SHORT_DATE = r"^[0-9]{1,2}[-. ]([0-9]{1,2}|\pL{3})[-. ][0-9]{2}\b"


def find_time(search: Search) -> None:
    if "time" in search.found:
        return
    worded = search.named(parts=names.TIME_WORDS | {"tm"})
    clocks = [c for c in worded if as_text(search.cells(c)).str.contains(_TIME_OF_DAY).any()]
    days = next(filter(None, ([c for c in tier if c not in clocks] for tier in _tiers(search))), [])
    if len(days) == len(clocks) == 1 and search.words(days[0]) & names.DAY_WORDS:
        search.found["time"] = days + clocks
    search.settle("time", days or [c for c in clocks if search.words(c) & names.TIME_WORDS])
    if not search.found["time"] and (stamps := _moments(search, about_the_record=True)):
        labels = listed(search.table.labels(stamps))
        problem = f"{labels} could be the time of a transfer, or only that of its record"
        raise search.ask(problem, "time", stamps, "none")


def _tiers(search: Search) -> Iterator[list[int]]:
    """The first tier that a file has wins, so a `year` beside a `timestamp` is no conflict."""
    yield from map(search.named, names.TIME_TIERS)
    # `Booking time` may be the time, but not with numbers, as a `response_time` has.
    yield [
        column
        for column in search.named(parts=names.TIME_WORDS)
        if "time" not in search.words(column) or holds_dates(search.cells(column))
    ]
    yield search.named(frozenset({"createdat"}))
    yield _moments(search, about_the_record=False)
    yield search.named(names.PERIOD)


def _moments(search: Search, about_the_record: bool) -> list[int]:
    return [
        column
        for column in search.unused()
        if bool(search.words(column) & names.RECORD_WORDS) == about_the_record
        and not search.words(column) & names.OTHER_DATE_WORDS
        and _holds_moments(search, column)
    ]


def _holds_moments(search: Search, column: int) -> bool:
    cells, name = search.cells(column), search.table.columns[column]
    if not names.is_moment(name):
        return holds_real_dates(cells)
    if holds_numbers(cells):
        is_day = names.is_day(name)  # a `response_time` may look like a day's number by chance
        is_stamp = holds_recent_epochs(cells) or holds_digit_dates(cells, short=is_day)
        has_clock = as_text(cells).str.contains(r"\.[0-9]{4}").any()
        return is_stamp or ((is_day or has_clock) and holds_spreadsheet_days(cells))
    # Dates in an unknown form are refused by name, which is better than being dropped.
    return (
        holds_dates(cells)
        or as_text(cells).str.contains(rf"(19|20)[0-9]{{2}}\W|{_SHORT_DATE}").any()
    )
