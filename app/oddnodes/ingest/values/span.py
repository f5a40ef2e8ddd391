"""The fields `since` and `until`."""

from oddnodes.core.graph.index import TimeUnit
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.values.times import parse_time


def parse_span(
    since: str | None, until: str | None, unit: TimeUnit | None
) -> tuple[float | None, float | None]:
    first, stop = _parse_end("since", since, unit), _parse_end("until", until, unit)
    if first is not None and stop is not None and first > stop:
        raise InvalidInputError("`since` is later than `until`.")
    return first, stop


def _parse_end(field: str, value: str | None, unit: TimeUnit | None) -> float | None:
    if value is None:
        return None
    if unit is None:
        raise InvalidInputError(f"`{field}` is set, but the transfers have no times.")
    try:
        return parse_time(value, unit)
    except InvalidInputError as error:
        raise InvalidInputError(str(error).replace("`time`", f"`{field}`", 1)) from None
