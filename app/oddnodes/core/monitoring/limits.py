"""Amounts just under a limit from which a payment must be reported."""

from collections.abc import Iterable

# A case is called structuring under these too, beside the limits that its model was given.
COMMON_LIMITS = (3e3, 5e3, 1e4, 1.5e4, 5e4, 1e5, 1e6)
JUST_UNDER = 0.85


def limit_above(weight: float, limits: Iterable[float]) -> float | None:
    """
    >>> limit_above(9500, COMMON_LIMITS), limit_above(10000, COMMON_LIMITS)
    (10000.0, None)
    """
    return next((limit for limit in limits if JUST_UNDER * limit <= weight < limit), None)
