"""A column's value as a sentence."""

import re
from math import isnan

from app.core.features.columns import Column
from app.core.types import Plain

SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def sentence(column: Column, value: float, typical: float, recipe: Plain | None = None) -> str:
    """Such as "received from 41 accounts within 2 days; typical is 2"."""
    time_unit = recipe["time_unit"] if recipe else None
    shown, usual = (_quantity(number, column, time_unit) for number in (value, typical))
    if column.says and not isnan(value):
        text = column.says.replace("{value}", shown)
        if shown == "1":
            text = re.sub(r"\b1 ((?:short )?[a-z]+)s\b", r"1 \1", text)
    else:
        text = f"{column.name} is {shown}"
    return f"{text}; typical is {usual}"


def duration(length: float, time_unit: str | None) -> str:
    unit = "time step"
    if time_unit == "seconds":
        unit = next((name for name, size in SECONDS_IN.items() if abs(length) >= size), "second")
        length /= SECONDS_IN[unit]
    shown = _number(length)
    return f"{shown} {unit}" if shown == "1" else f"{shown} {unit}s"


def _quantity(value: float, column: Column, time_unit: str | None) -> str:
    if isnan(value):
        return "missing" if column.behind == "nobody" else "none"
    if column.unit == "duration":
        return duration(value, time_unit)
    return f"{_number(100 * value)}%" if column.unit == "share" else _number(value)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.3g}"
