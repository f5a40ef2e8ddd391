"""Values as a reader expects them. Each function is a filter in the templates."""

from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width

from oddnodes.core.graph.wording import number
from oddnodes.core.types import Plain

MISSING = "\N{EN DASH}"

_SUFFIXES = {"T": 1e12, "B": 1e9, "M": 1e6, "k": 1e3}
_LAST_SECOND = 6e10  # so far before or after 1970, the calendar still has a year


def figure(value: float | None) -> str:
    return MISSING if value is None else number(value)


def amount(value: float) -> str:
    return f"{value:,.2f}" if 1 <= value < 1e15 else number(value)


def decimal(value: float | None, digits: int = 3) -> str:
    if value is None:
        return MISSING
    return f"{value:,.{digits}f}" if abs(value) < 1e6 else number(value)


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{number(100 * share)}%"


def short(value: float | None) -> str:
    """Such as 12.5k, where there is little room."""
    if value is None:
        return MISSING
    for suffix, size in _SUFFIXES.items():
        if 0.9995 * size <= value < 999.5 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def words(code: str) -> str:
    """One of our own codes, such as `black_hole`. Never for a user's text."""
    return code.replace("_", " ")


def timestamp(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M} UTC"


def moment(time: float | None, unit: str | None) -> str:
    """A time of a graph, which is a date or one of the file's own numbers."""
    if time is None:
        return MISSING
    if unit != "seconds" or abs(time) > _LAST_SECOND:
        return f"{time:.12g}"
    when = datetime.fromtimestamp(0, UTC) + timedelta(seconds=time)
    return f"{when:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def setting(value: Any) -> str:
    """Any part of a request or a summary. Text stays as it is."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.12g}"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {setting(part)}" for name, part in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(setting, value)) or "none"
    return "none" if value is None else value if value.strip() else repr(value)


def named(settings: Plain) -> list[tuple[str, Any]]:
    return [(words(name).capitalize(), value) for name, value in settings.items()]


def cells(text: str) -> int:
    """The width of the text in a fixed-width font."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def clipped(text: str, most_cells: int = 44) -> str:
    """For a drawing, where text cannot wrap. Both ends stay, since ids differ at either."""
    if cells(text) <= most_cells:
        return text
    head, tail = (
        sum(used < most_cells / 2 for used in accumulate(map(cells, end)))
        for end in (text, text[::-1])
    )
    return f"{text[:head]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"
