"""What a reason's code says by itself. Light: the service reads codes without loading a model."""

from typing import NamedTuple

FEATURE = "feature:"
CONTRASTS = ("against_neighbours", "against_community")

_LABEL_WORDS = frozenset({"illicit", "licit", "labels"})


class Code(NamedTuple):
    base: str  # a figure of one account
    summary: str | None  # how it is taken over other accounts, or set against them


def parse(code: str) -> Code:
    """
    >>> parse("payers_max:feature:a:b"), parse("in_total:against_community").summary
    (Code(base='feature:a:b', summary='payers_max'), 'against_community')
    """
    base, _, contrast = code.rpartition(":")
    if contrast in CONTRASTS:
        return Code(base, contrast)
    summary, _, base = code.partition(":")
    return Code(base, summary) if base and not code.startswith(FEATURE) else Code(code, None)


def rests_on_labels(code: str) -> bool:
    """Whether the reason would tell a caller something of who is labelled.

    >>> rests_on_labels("hops_to_illicit"), rests_on_labels("feature:illicit_goods")
    (True, False)
    """
    return FEATURE not in code and not _LABEL_WORDS.isdisjoint(code.split("_"))
