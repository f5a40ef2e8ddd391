"""An account against the others of its segment: many payers are nothing odd for a shop."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddnodes.core.features.columns import Column, on_side
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import NO_VALUE
from oddnodes.core.types import Array, Floats, Nodes

PREFIX = "peer:"
FEWEST_PEERS = 20
MOST_SEGMENTS = 200
_TEMPLATES = ["degree", "fan_{side}", "slow_fan_{side}", "{side}_quick_repeats", "{side}_transfers"]
_TEMPLATES += ["{side}_most_with_one", "{side}_total", "{side}_largest"]
COMPARED = {on_side(name, side) for name in _TEMPLATES for side in ("in", "out", "all")}


@dataclass(frozen=True, eq=False)
class PeerMedians:
    """ln((value + u) / (m + u)), for the segment's median m and the typical positive value u.

    An account with no segment, or in one of under `FEWEST_PEERS`, is set against all accounts.
    """

    names: list[str]  # of the columns that are compared
    segments: list[str]
    medians: Floats  # a row for each segment, and a last one for the whole graph
    units: Floats

    @classmethod
    def fit(cls, graph: Graph, values: dict[str, Array]) -> Self | None:
        if graph.segment is None:
            return None
        names, codes = [name for name in values if name in COMPARED], graph.segment.codes
        sizes = np.bincount(codes[codes != NO_VALUE])
        largest = np.argsort(-sizes, kind="stable")[:MOST_SEGMENTS]
        largest = largest[sizes[largest] >= FEWEST_PEERS].tolist()
        if not largest:
            return None
        groups = [np.flatnonzero(codes == code) for code in largest] + [np.arange(len(codes))]
        medians = [[_median(values[name][group], 0) for name in names] for group in groups]
        units = [_median(values[name][values[name] > 0], 1) for name in names]
        segments = [graph.segment.values[code] for code in largest]
        return cls(names, segments, np.array(medians), np.array(units))

    def columns(self, own: dict[str, Column]) -> list[Column]:
        return [
            Column(PREFIX + name, f"{own[name].title}, against its segment", "peers", grows=True)
            for name in self.names
        ]

    def transform(self, graph: Graph, nodes: Nodes, values: dict[str, Array]) -> dict[str, Array]:
        """`values` are those of `nodes`."""
        row = np.full(len(nodes), -1)
        if graph.segment is not None:
            place = {segment: number for number, segment in enumerate(self.segments)}
            rows = [place.get(segment, -1) for segment in graph.segment.values]
            row = np.array([*rows, -1])[graph.segment.codes[nodes]]
        return {
            PREFIX + name: np.log((values[name] + unit) / (medians[row] + unit))
            for name, medians, unit in zip(self.names, self.medians.T, self.units, strict=True)
        }


def _median(values: Array, default: float) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else default
