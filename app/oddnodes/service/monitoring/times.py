"""Times in requests, in the unit of a monitor's history."""

from collections.abc import Sequence

from oddnodes.core.graph.index import TimeUnit
from oddnodes.errors import InvalidInputError

# As seconds since 1970, these are the years 2001 to 2096, and they can be nothing else.
_PLAIN_SECONDS = 1e9, 4e9


def read_times(given: Sequence[str | float], unit: TimeUnit, place: str) -> list[float]:
    """`place` names the field in a message, with `{}` for the row."""
    from oddnodes.ingest.values.times import parse_time

    (least, most), read = _PLAIN_SECONDS, {}
    for one in dict.fromkeys(given):
        try:
            is_plain = isinstance(one, float) and least < one < most
            read[one] = float(one) if is_plain else parse_time(one, unit)
        except InvalidInputError as error:
            raise InvalidInputError(f"{place.format(given.index(one))}: {error}") from error
    return [read[one] for one in given]


def read_time(given: str | float, unit: TimeUnit, place: str) -> float:
    return read_times([given], unit, place)[0]
