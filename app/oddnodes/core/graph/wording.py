"""Amounts, dates, lengths of time and lists, as a sentence for an analyst gives them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from oddnodes.core.graph.index import TimeUnit

DAY = 86400
SECONDS_IN = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CALENDAR_SECONDS = 6e10  # so far before or after 1970, the calendar still has a year


def abridged(users_text: str) -> str:
    return users_text if len(users_text) <= 60 else users_text[:57] + "..."


def amount(value: float) -> str:
    """In full, without the noise that adding floats leaves.

    >>> amount(9500.0), amount(6771.7), amount(0.1 + 0.2), amount(0.00012), amount(1000 / 3)
    ('9,500', '6,771.70', '0.30', '0.00012', '333.33')
    >>> amount(123456789.12), amount(1.23456789), amount(7e21)
    ('123,456,789.12', '1.23456789', '7,000,000,000,000,000,000,000')
    """
    if abs(value) >= 1e15:
        return _in_full(value, 15)
    for places in (0, 2, 3, 4, 5, 6, 7, 8):
        meaningful = places <= 2 or abs(value) * 10**places < 1e12
        if meaningful and abs(round(value, places) - value) <= 4e-15 * abs(value):
            return f"{value + 0.0:,.{places}f}"
    return f"{value:,.2f}" if abs(value) >= 1 else _in_full(value, 4)


def number(value: float, digits: int = 3) -> str:
    """Rounded to so many significant digits, but a whole part is kept whole.

    >>> number(2.3456), number(12345.6), number(0.0000123)
    ('2.35', '12,346', '0.0000123')
    """
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return _in_full(value, digits) if 1e-9 <= abs(value) < 1 else f"{value + 0.0:.{digits}g}"


def as_typed(value: float) -> str:
    """A figure of unknown kind, which may be a year or a postal code.

    >>> as_typed(1985.0), as_typed(25.5), as_typed(1234567.891)
    ('1985', '25.5', '1,234,567.891')
    """
    text = _in_full(value, 15)
    return text if abs(value) >= 1e5 else text.replace(",", "")


def rounded(value: float, digits: int = 2) -> float:
    """For a figure that follows "about".

    >>> rounded(2151.77)
    2200.0
    """
    return float(f"{value:.{digits}g}")


def percent(share: float) -> str:
    """Never 100% for less than all.

    >>> percent(1 / 3), percent(0.99996), percent(1.0), percent(1e-13)
    ('33.3%', 'over 99.9%', '100%', 'under 0.01%')
    """
    if 0 < share < 1e-4 or 0.9995 <= share < 1 - 1e-15:
        return "under 0.01%" if share < 0.5 else "over 99.9%"
    return f"{number(100 * share)}%"


def counted(count: float, noun: str) -> str:
    """
    >>> counted(1, "transfer"), counted(1200, "transfer"), counted(2.5, "counterparty")
    ('1 transfer', '1,200 transfers', '2.5 counterparties')
    """
    shown = number(count)
    return f"{shown} {noun if shown == '1' else plural(noun)}"


def plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if noun.endswith("ty") else f"{noun}s"


def listing(names: Sequence[str], total: int | None = None, most: int = 3) -> str:
    """The first of `total` names. A single one is never hidden behind "1 other".

    >>> listing(["A"]), listing(["A", "B", "C"]), listing(["A", "B", "C"], total=40)
    ('A', 'A, B and C', 'A, B and 38 others')
    """
    total = len(names) if total is None else total
    if total > min(most, len(names)):
        shown = names[: most - 1]
        names = [*shown, counted(total - len(shown), "other")]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def date(time: float, unit: TimeUnit | None = "seconds") -> str:
    """A day in UTC, or one of the file's own numbers.

    >>> date(1735516800), date(12, "steps")
    ('30 December 2024', 'step 12')
    """
    if not _on_calendar(time, unit):
        return f"step {time:.12g}"
    day = EPOCH + timedelta(seconds=time)
    return f"{day.day} {day:%B} {day.year}"


def span(first: float, last: float, unit: TimeUnit | None = "seconds") -> str:
    """When something happened, with its preposition.

    >>> span(0, 3600), span(0, 2 * DAY), span(0, 40 * DAY)
    ('on 1 January 1970', 'between 1 and 3 January 1970', 'between 1 January and 10 February 1970')
    >>> span(3, 3, "steps"), span(3, 5, "steps")
    ('at step 3', 'between steps 3 and 5')
    """
    if not (_on_calendar(first, unit) and _on_calendar(last, unit)):
        if first == last:
            return f"at step {first:.12g}"
        return f"between steps {first:.12g} and {last:.12g}"
    start, end = date(first).split(), date(last).split()
    if start == end:
        return f"on {date(first)}"
    differing = 3 if start[2] != end[2] else 2 if start[1] != end[1] else 1
    return f"between {' '.join(start[:differing])} and {date(last)}"


def duration(length: float, unit: TimeUnit | None = "seconds") -> str:
    """In the largest unit that gives three or more, or a whole number.

    >>> duration(43.2 * 3600), duration(2 * DAY), duration(4.5 * DAY), duration(3, "steps")
    ('43 hours', '2 days', '4.5 days', '3 steps')
    """
    if unit != "seconds":
        return counted(length, "step")
    for name, size in SECONDS_IN.items():
        if length >= 3 * size or (length >= size and length % size == 0):
            return f"{number(length / size, 2)} {name if length == size else plural(name)}"
    return counted(length, "second")


def _on_calendar(time: float, unit: TimeUnit | None) -> bool:
    return unit == "seconds" and abs(time) <= CALENDAR_SECONDS


def _in_full(value: float, digits: int) -> str:
    return f"{Decimal(f'{value + 0.0:.{digits}g}'):,f}"
