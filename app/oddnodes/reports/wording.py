"""Values as a reader expects them. Each function is a filter in the templates."""

from collections.abc import Mapping
from datetime import datetime
from itertools import accumulate
from unicodedata import east_asian_width

from pydantic import BaseModel

from oddnodes.core.graph import wording
from oddnodes.core.graph.wording import counted as counted
from oddnodes.core.graph.wording import date as date
from oddnodes.core.graph.wording import number

MISSING = "\N{EN DASH}"

_SUFFIXES = {"T": 1e12, "B": 1e9, "M": 1e6, "k": 1e3}


def figure(value: float | None) -> str:
    return MISSING if value is None else number(value)


def amount(value: float | None) -> str:
    """With its cents, so that a column lines up."""
    if value is None:
        return MISSING
    text = wording.amount(value)
    return text if "." in text or abs(value) >= 1e15 else f"{text}.00"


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
        if 0.9995 * size <= abs(value) < 999.5 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def words(code: str) -> str:
    """One of our own codes, such as `black_hole`. Never for a user's text."""
    return code.replace("_", " ")


def timestamp(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M} UTC"


def when(time: str | float | None) -> str:
    """A transfer's time as answers give it: a date in UTC, or one of the file's own numbers."""
    if not isinstance(time, str):
        return MISSING if time is None else date(time, "steps")
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def sentence(text: str) -> str:
    """Never for a text that may begin with an id, whose case would change."""
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def setting(value: object) -> str:
    """Any part of a request or a summary. Text stays as it is."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.12g}"
    if isinstance(value, BaseModel):
        return setting(value.model_dump())
    if isinstance(value, dict):
        return "; ".join(f"{name}: {setting(part)}" for name, part in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value)) or "none"
    if isinstance(value, str):
        return value if value.strip() else repr(value)
    return "none"


def named(settings: object) -> list[tuple[str, object]]:
    """The fields of a mapping, a dataclass or a pydantic model, under their titles."""
    fields = settings if isinstance(settings, Mapping) else vars(settings)
    return [(words(name).capitalize(), value) for name, value in fields.items()]


def cells(text: str) -> int:
    """The width of the text in a fixed-width font."""
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def clipped(text: str, most_cells: int) -> str:
    """For a drawing, where text cannot wrap. Both ends stay, since ids differ at either."""
    if cells(text) <= most_cells:
        return text
    head, tail = (
        sum(used < most_cells / 2 for used in accumulate(map(cells, end)))
        for end in (text, text[::-1])
    )
    return f"{text[:head]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"
