"""What counts as each typology, alike for the timeline's columns, their reasons and cases."""

from collections.abc import Iterable

JUST_UNDER = 0.85  # of a reporting limit, from where an amount may be structured
RELAYED_FROM, RELAYED_UP_TO = 0.8, 1.02  # of a receipt, for a payment that passes it on

# Paths, and so cycles and scatter-gathers.
FOLLOWED_FOR_DAYS = 90
MOST_HOPS = 12

# Webs: accounts that deal briefly with the same others.
WEB_DAYS = 30
BRIEF_UP_TO = 2  # transfers in a pair


def limit_above(amount: float, limits: Iterable[float]) -> float | None:
    """The first of the limits that the amount lies just under.

    >>> limit_above(9500, [5000, 10000]), limit_above(10000, [5000, 10000])
    (10000, None)
    """
    return next((limit for limit in limits if JUST_UNDER * limit <= amount < limit), None)
