"""What feature and label files share: one row for each node."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from oddnodes.core.types import Array, Nodes
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns import names
from oddnodes.ingest.graph.report import NodesRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbered, Numbering
from oddnodes.ingest.report import FileRead
from oddnodes.ingest.source import listed, quoted
from oddnodes.ingest.table import LINE, MOST_ID_PARTS, Table, as_text

_FOOTER = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|```|\(\d+ rows.*\)", re.IGNORECASE)


def named_columns(
    table: Table, mapping: Mapping, option: str, most: int = 1, wanted: str | None = None
) -> list[int] | None:
    """The columns that a field names, or None where it is unset.

    What a base graph hands down holds only if this file has such a column.
    """
    if not (wanted := wanted or getattr(mapping, option)):
        return None
    if not mapping.is_inherited(option):
        return table.find(option, wanted, most)
    with suppress(InvalidInputError):
        return table.find(option, wanted, most)
    return None


class NodeRows:
    """The node and the line of each row."""

    def __init__(
        self, table: Table, mapping: Mapping, option: str, numbering: Numbering, taken: list[int]
    ) -> None:
        """The columns `taken` have another use, so they are no guess for the id."""
        self.table, self._option, self._numbering = table, option, numbering
        named = named_columns(table, mapping, option, MOST_ID_PARTS)
        self.columns = [self._find_id_column(taken)] if named is None else named
        if not self.columns:
            raise table.choice_error("the file needs a column of ids", option)
        self._numbers: list[Nodes] = []
        self._lines: list[Array] = []

    def add(self, block: pl.DataFrame) -> None:
        self._numbers.append(self._numbering.add_columns(self.table, block, self.columns))
        self._lines.append(block[LINE].to_numpy())

    def nodes(self, accounts: Numbered, in_graph: Array, may_be_new: bool) -> Nodes:
        """Each row's account, once the rows are known to fit the graph.

        Unless all `may_be_new`, ids of which none is known are taken for the wrong column.
        """
        nodes = accounts.places[np.concatenate(self._numbers)]
        if not may_be_new and not in_graph[nodes].any():
            raise self.table.choice_error(
                f"no id matches a node: the file has {listed(accounts.take(nodes[:3]))} and the "
                f"graph has {listed(accounts.take(np.flatnonzero(in_graph)[:3]))}",
                self._option,
            )
        if not in_graph[nodes[-1]] and _FOOTER.fullmatch(last := accounts.take(nodes[-1:])[0]):
            problem = f"{quoted(last)} is no node. Remove the row."
            raise self.table.error_at(self._lines[-1][-1], problem)
        return nodes

    def distinct(self, accounts: Numbered, nodes: Nodes, keys: Array, *values: Array) -> Array:
        """The first row with each key, in the order of the keys. The others must agree with it."""
        _, first_rows, group = np.unique(keys, return_index=True, return_inverse=True)
        repeats = np.flatnonzero(first_rows[group] != np.arange(len(keys)))
        for column in filter(len, values) if len(repeats) else ():
            again, first = column[repeats], column[first_rows[group[repeats]]]
            differs = (again != first) & ~(np.isnan(again) & np.isnan(first))
            if differs.any():
                row, lines = repeats[np.argwhere(differs)[0, 0]], np.concatenate(self._lines)
                raise self.table.error_at(
                    lines[row],
                    f"{quoted(accounts.take(nodes[[row]])[0])} is also on {self.table.place} "
                    f"{lines[first_rows[group[row]]]}, with other values. Keep one of the rows.",
                )
        return first_rows

    def describe(self, read: FileRead, nodes: Nodes, in_graph: Array) -> NodesRead:
        is_listed = np.zeros(len(in_graph), bool)
        is_listed[nodes] = True
        return NodesRead(
            **vars(read),
            nodes=int(is_listed.sum()),
            repeated_rows=len(nodes) - int(is_listed.sum()),
            nodes_without_edges=int((is_listed & ~in_graph).sum()),
            nodes_not_listed=int((in_graph & ~is_listed).sum()),
        )

    def _find_id_column(self, taken: list[int]) -> int:
        table = self.table
        free = table.others([*taken])
        named = [column for column in table.named(names.NODE_ID) if column in free]
        candidates = named or [c for c in free if "id" in names.words(table.columns[c])]
        # Without a known name the first column is a candidate too, unless it is a row index.
        if not named and not (candidates and names.is_row_index(table.columns[0])):
            candidates = sorted({0, *candidates})
        if len(candidates) == 1:
            return candidates[0]
        cells = (as_text(table.sample.to_series(column)) for column in candidates)
        matches = [
            self._numbering.count_known(ids.drop_nulls().unique().to_list()) for ids in cells
        ]
        best = [
            c for c, count in zip(candidates, matches, strict=True) if 2 * count >= max(matches)
        ]
        if len(best) > 1:
            raise table.choice_error(
                f"{listed(table.labels(best))} could each be the id", self._option
            )
        return best[0]
