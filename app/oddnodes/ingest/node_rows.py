"""What feature and label files share: one row for each node."""

import re

import numpy as np
import polars as pl

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Nodes, Plain
from oddnodes.ingest.columns import names
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.source import listed, quoted
from oddnodes.ingest.table import LINE, MOST_ID_PARTS, Table, as_text

_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|```|\(\d+ rows.*\)", re.IGNORECASE)


class NodeRows:
    """The node and the line of each row."""

    def __init__(self, table: Table, option: str, wanted: str | None, numbering: Numbering) -> None:
        self.table, self._option, self._numbering = table, option, numbering
        self.columns = (
            table.find(option, wanted, MOST_ID_PARTS) if wanted else [self._find_id_column()]
        )
        if not self.columns:
            raise table.choice_error("the file needs a column of ids", option)
        self._numbers: list[Nodes] = []
        self._lines: list[Array] = []

    def add(self, block: pl.DataFrame) -> None:
        self._numbers.append(self._numbering.add_columns(self.table, block, self.columns))
        self._lines.append(block[LINE].to_numpy())

    def place(
        self, ids: NodeIds, places: Nodes, in_graph: Array, *values: Array
    ) -> tuple[Nodes, Plain]:
        """Each row's node, once the rows are known to fit the graph and one another."""
        nodes, lines = places[np.concatenate(self._numbers)], np.concatenate(self._lines)
        is_listed = np.zeros(len(ids), bool)
        is_listed[nodes] = True
        if not (is_listed & in_graph).any():
            raise self.table.choice_error(
                f"no id matches a node: the file has {listed(ids.take(nodes[:3]))} and the graph "
                f"has {listed(ids.take(np.flatnonzero(in_graph)[:3]))}",
                self._option,
            )
        if not in_graph[nodes[-1]] and _FOOTER.fullmatch(last := ids[nodes[-1]]):
            raise self.table.error_at(lines[-1], f"{quoted(last)} is no node. Remove the row.")
        first_row = np.empty(len(ids), np.int64)
        first_row[nodes[::-1]] = np.arange(len(nodes))[::-1]
        repeats = np.flatnonzero(first_row[nodes] != np.arange(len(nodes)))
        for column in values if len(repeats) else ():
            again, first = column[repeats], column[first_row[nodes[repeats]]]
            differs = (again != first) & ~(np.isnan(again) & np.isnan(first))
            if differs.any():
                row = repeats[np.argwhere(differs)[0, 0]]
                raise self.table.error_at(
                    lines[row],
                    f"{quoted(ids[nodes[row]])} is also on {self.table.place} "
                    f"{lines[first_row[nodes[row]]]}, with other values. Keep one of the rows.",
                )
        return nodes, {
            "nodes": int(is_listed.sum()),
            "repeated_rows": len(repeats),
            "nodes_without_edges": int((is_listed & ~in_graph).sum()),
            "nodes_not_listed": int((in_graph & ~is_listed).sum()),
        }

    def _find_id_column(self) -> int:
        table = self.table
        candidates = table.named(names.NODE_ID) or [
            column for column, name in enumerate(table.columns) if "id" in names.words(name)
        ]
        # Without a known name the first column is a candidate too, unless it is a row index.
        if not table.named(names.NODE_ID) and not (
            candidates and names.is_row_index(table.columns[0])
        ):
            candidates = sorted({0, *candidates})
        if len(candidates) == 1:
            return candidates[0]
        known = self._numbering.ids().implode()
        matches = [
            as_text(table.sample.to_series(column)).unique().is_in(known).sum()
            for column in candidates
        ]
        best = [
            c for c, count in zip(candidates, matches, strict=True) if 2 * count >= max(matches)
        ]
        if len(best) > 1:
            raise table.choice_error(
                f"{listed(table.labels(best))} could each be the id", self._option
            )
        return best[0]
