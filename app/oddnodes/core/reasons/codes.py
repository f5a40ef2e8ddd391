"""What a reason's code says by itself. Light: the service reads codes without loading a model."""

_LABEL_WORDS = frozenset({"illicit", "licit", "labels"})


def rests_on_labels(code: str) -> bool:
    """Whether the reason would tell a caller something of who is labelled.

    >>> rests_on_labels("hops_to_illicit"), rests_on_labels("feature:illicit_goods")
    (True, False)
    """
    return "feature:" not in code and not _LABEL_WORDS.isdisjoint(code.split("_"))
