"""Pydantic's faults, in words that name the caller's field."""

from collections.abc import Mapping, Sequence
from typing import Any

from oddnodes.core.detectors.registry import DETECTORS

_MOST_FAULTS_NAMED = 5
_LONGEST_NAME_QUOTED, _LONGEST_EXPLANATION = 100, 1000


def describe_faults(faults: Sequence[Mapping[str, Any]]) -> str:
    return " ".join(
        f"{_place(fault['loc'])}: {_explain(fault)}." for fault in faults[:_MOST_FAULTS_NAMED]
    )


def _explain(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        return "no such field; /docs lists them"
    return str(fault["msg"]).removeprefix("Value error, ")[:_LONGEST_EXPLANATION]


def _place(steps: Sequence[str | int]) -> str:
    steps = steps[1:] if len(steps) > 1 and steps[0] in ("body", "query", "path") else steps
    steps = steps[1:] if len(steps) > 1 and steps[0] in DETECTORS else steps  # the union's tag
    place = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step[:_LONGEST_NAME_QUOTED]}"
        for step in steps
    )
    return place.removeprefix(".") or "body"
