"""Transfers and features that one call lays over a stored graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

FeatureValue = float | str | None

# Every column in order, or only the named ones.
NodeFeatures = Sequence[FeatureValue] | Mapping[str, FeatureValue]


class NewEdge(NamedTuple):
    source: str
    target: str
    weight: float | None = None  # 1 when not given, as in a file without amounts
    time: float | None = None  # in the graph's unit


@dataclass(frozen=True)
class Overlay:
    edges: Sequence[NewEdge] = ()
    features: Mapping[str, NodeFeatures] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.edges or self.features)
