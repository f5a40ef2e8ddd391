"""Dates as seconds since 1970."""

from datetime import UTC, datetime

FIRST_SECOND, END_OF_CALENDAR = -62_135_596_800, 253_402_300_800  # the years 1 to 9999


def iso_seconds(text: str) -> float:
    """A time without a zone is in UTC. Raises ValueError for what is not ISO 8601.

    >>> iso_seconds("1970-01-02"), iso_seconds("1970-01-02T00:00+01:00")
    (86400.0, 82800.0)
    """
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
