"""Times in requests, in the unit of a monitor's history."""

from collections.abc import Sequence
from datetime import datetime

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.wording import EPOCH
from oddnodes.errors import InvalidInputError

# As seconds since 1970, these are the years 2001 to 2096, and they can be nothing else.
_PLAIN_SECONDS = 1e9, 4e9
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)  # a time without a zone is in UTC


def read_times(given: Sequence[str | float], unit: TimeUnit, place: str) -> list[float]:
    """`place` names the field in a message, with `{}` for the row."""
    from oddnodes.ingest.values.times import parse_time

    read = {}
    for one in dict.fromkeys(given):
        try:
            read[one] = (unit == "seconds" and _plain_seconds(one)) or parse_time(one, unit)
        except InvalidInputError as error:
            raise InvalidInputError(f"{place.format(given.index(one))}: {error}") from error
    return [read[one] for one in given]


def _plain_seconds(given: str | float) -> float | None:
    """The usual forms, at a fifth of the cost, which is much of a batch's."""
    if not isinstance(given, str):
        return given if _PLAIN_SECONDS[0] < given < _PLAIN_SECONDS[1] else None
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        return None
    if given[4] != "-":  # digits alone may be a number
        return None
    return (moment - (EPOCH if moment.tzinfo else _NAIVE_EPOCH)).total_seconds()


def read_time(given: str | float, unit: TimeUnit, place: str) -> float:
    return read_times([given], unit, place)[0]
