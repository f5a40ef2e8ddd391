"""What can be listed of each kind of resource, and by which filters."""

from collections.abc import Iterable

from oddnodes.core.graph.wording import listing
from oddnodes.errors import InvalidInputError
from oddnodes.service.resources import Kind

_OF_ACCOUNTS = ("alert", "known", "external", "alert_change")
_OF_TRANSFERS = ("node", "since", "until")

FILTERS: dict[str, dict[Kind, tuple[str, ...]]] = {
    "scores": {
        "models": _OF_ACCOUNTS,
        "scorings": _OF_ACCOUNTS,
        "comparisons": ("ranking", "period"),
    },
    "transfers": {
        "graphs": _OF_TRANSFERS,
        "models": (*_OF_TRANSFERS, "alert"),
        "scorings": (*_OF_TRANSFERS, "alert"),
    },
    "cases": {
        "monitors": ("status", "since", "until"),
        "models": ("cases_per_day",),
        "scorings": ("cases_per_day",),
    },
}


def check_filters(part: str, kind: Kind, names: Iterable[str]) -> None:
    """The server ignores a filter that it does not know, and would answer with every row."""
    if kind not in FILTERS[part]:
        way_out = " Use `journal`." if (part, kind) == ("transfers", "monitors") else ""
        raise InvalidInputError(
            f"`{part}` is for {listing(list(FILTERS[part]))}, not for {kind}.{way_out}"
        )
    known = FILTERS[part][kind]
    for name in names:
        if name not in known:
            raise InvalidInputError(
                f"`{name}` is no filter of the {part} of {kind}. They take: {', '.join(known)}."
            )
