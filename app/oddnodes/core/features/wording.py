"""A column's value as a sentence."""

import re
from math import isnan

from oddnodes.core.features.columns import Column
from oddnodes.core.types import Plain

SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def sentence(column: Column, value: float, typical: float, recipe: Plain | None = None) -> str:
    """Such as "received from 41 accounts within 2 days; typical is 2"."""
    time_unit = recipe["time_unit"] if recipe else None
    for digits in (3, 6):  # the second only where the first hides the difference
        shown, usual = (_quantity(each, column, time_unit, digits) for each in (value, typical))
        if shown != usual or value == typical:
            break
    if column.says and not isnan(value):
        text = column.says.replace("{value}", shown)
        if shown == "1":
            text = re.sub(r"\b1 ((?:short )?[a-z]+)s\b", r"1 \1", text)
    elif isnan(value) and column.behind != "nobody":
        text = f"{column.name} does not apply"
    else:
        text = f"{column.name} is {shown}"
    return f"{text}; typical is {usual}"


def duration(length: float, time_unit: str | None, digits: int = 3) -> str:
    unit = "time step"
    if time_unit == "seconds":
        unit = next((name for name, size in SECONDS_IN.items() if abs(length) >= size), "second")
        length /= SECONDS_IN[unit]
    shown = number(length, digits)
    return f"{shown} {unit}" if shown == "1" else f"{shown} {unit}s"


def number(value: float, digits: int = 3) -> str:
    whole = 10 ** (digits - 1) <= abs(value) < 1e15
    return f"{value:,.0f}" if whole else f"{value + 0.0:,.{digits}g}"


def _quantity(value: float, column: Column, time_unit: str | None, digits: int) -> str:
    if isnan(value):
        return "missing" if column.behind == "nobody" else "none"
    if column.unit == "duration":
        return duration(value, time_unit, digits)
    return f"{number(100 * value, digits)}%" if column.unit == "share" else number(value, digits)
