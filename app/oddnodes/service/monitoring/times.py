"""Times in requests, in the unit of a monitor's history."""

from oddnodes.core.graph.index import TimeUnit
from oddnodes.errors import InvalidInputError


def read_time(given: str | float, unit: TimeUnit, place: str) -> float:
    from oddnodes.ingest.values.times import parse_time

    try:
        return parse_time(given, unit)
    except InvalidInputError as error:
        raise InvalidInputError(f"{place}: {error}") from error
