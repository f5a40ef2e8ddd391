"""The columns that a node's own transfers and close surroundings give.

They stand in for a missing feature file, and are the base of Fusion.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oddnodes.core.compiled import in_chunks
from oddnodes.core.features import flow, motifs, structure, timing, turnaround
from oddnodes.core.features.columns import Column, Side, by_name
from oddnodes.core.features.ledger import ledger, transfer_columns
from oddnodes.core.features.neighbourhoods import node_numbers
from oddnodes.core.features.uploaded import LARGEST
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.wording import duration
from oddnodes.core.types import Array, Nodes

CHUNK = 4096  # nodes whose transfers are gathered at once; about what a core's cache holds


@dataclass(frozen=True)
class LocalColumns:
    """The columns that a fit chose, so that a patch or another graph gets the same ones.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> graph = toy_graph("ab cb", amount=[10, 30])
    >>> local = LocalColumns.fit(graph)
    >>> local.transform(graph)[:, local.names.index("in_total")].tolist()
    [0.0, 40.0, 0.0]
    """

    names: list[str]
    directed: bool
    weighted: bool
    time_unit: TimeUnit | None
    window: float  # of a burst

    @classmethod
    def fit(cls, graph: Graph, groups: Collection[str] = ("structure", "flow", "timing")) -> Self:
        """Those of `groups` that the graph can fill, beside the degrees."""
        directed, weighted, varied = bool(graph.directed), bool(graph.weighted), False
        if len(graph.one_ended):
            amount, _, count = transfer_columns(graph, graph.one_ended)
            weighted, varied = weighted or not np.array_equal(amount, count), True
        varied = varied or weighted or bool((graph.count != graph.count[:1]).any())
        timed = "timing" in groups and graph.timed

        columns = [structure.DEGREE, *(structure.DIRECTED_DEGREES if directed else [])]
        if "structure" in groups:
            columns += structure.EGONET
        if "flow" in groups and varied:
            columns += _on_sides(flow.COUNTS + flow.AMOUNTS if weighted else flow.COUNTS, directed)
            if directed:
                columns += flow.BALANCE if timed else [*flow.BALANCE, flow.EVEN_TOTALS]
        if timed:
            columns += _on_sides(timing.RHYTHM, directed, burst="", wave="")
            columns += turnaround.TURNAROUND if directed else []
        if "motifs" in groups and directed:
            columns += motifs.MOTIFS
        names = [column.name for column in columns]
        return cls(names, directed, weighted, graph.time_unit, timing.burst_window(graph))

    @cached_property
    def columns(self) -> list[Column]:
        burst, wave = (duration(each * self.window, self.time_unit) for each in (1, timing.WAVE))
        templates = flow.COUNTS + flow.AMOUNTS + timing.RHYTHM
        known = _on_sides(templates, self.directed, burst=burst, wave=wave)
        for column in turnaround.TURNAROUND + turnaround.RETIRED:
            known.append(column.on("all", burst=burst, wave=wave))
        known += [structure.DEGREE, *structure.DIRECTED_DEGREES, *structure.EGONET]
        known += [*flow.BALANCE, flow.EVEN_TOTALS, *motifs.MOTIFS, *motifs.RETIRED]
        catalogue = by_name(known)
        return [catalogue[name] for name in self.names]

    @cached_property
    def groups(self) -> set[str]:
        return {column.group for column in self.columns}

    def transform(
        self, graph: Graph, nodes: Array | None = None, out: Array | None = None
    ) -> Array:
        """Nodes x `names` in single precision, with NaN where a column does not apply."""
        numbers, shape = node_numbers(graph, nodes), structure.degrees(graph)
        if "structure" in self.groups:
            shape |= structure.egonet(graph)
        table = np.empty((len(numbers), len(self.names)), np.float32) if out is None else out

        def fill(first: int, stop: int) -> None:
            for low in range(first, stop, CHUNK):
                chunk = slice(low, min(low + CHUNK, stop))
                values = {name: column[numbers[chunk]] for name, column in shape.items()}
                values |= self._from_transfers(graph, numbers[chunk])
                table[chunk] = (
                    np.array([values[name] for name in self.names]).clip(-LARGEST, LARGEST).T
                )

        in_chunks(fill, len(numbers))
        return table

    def _from_transfers(self, graph: Graph, nodes: Nodes) -> dict[str, Array]:
        values = motifs.motifs(graph, nodes) if "motifs" in self.groups else {}
        lines = {}
        for side in _sides(self.directed) if self.groups & {"flow", "timing"} else ():
            book = ledger(graph, nodes, side)
            if "flow" in self.groups:
                values |= flow.flow(book, side)
            if "timing" in self.groups:
                lines[side] = timing.timeline(book)
                values |= timing.rhythm(book, lines[side], side, self.window)
        if self.directed and "flow" in self.groups:
            values |= flow.balance(values)
        if self.directed and lines:
            values |= turnaround.turnaround(lines["in"], lines["out"], self.window)
        return values


def _sides(directed: bool) -> list[Side]:
    return ["in", "out"] if directed else ["all"]


def _on_sides(templates: list[Column], directed: bool, **words: str) -> list[Column]:
    return [column.on(side, **words) for side in _sides(directed) for column in templates]
