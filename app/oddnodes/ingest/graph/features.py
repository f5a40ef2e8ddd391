"""A file of node features: numbers, text as categories, and each node's time and owner."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oddnodes.core.graph.accounts import AccountRows, feature_names, node_time_unit
from oddnodes.core.types import Array
from oddnodes.ingest.columns import names
from oddnodes.ingest.graph.feature_columns import FeatureColumns
from oddnodes.ingest.graph.node_rows import NodeRows, named_columns
from oddnodes.ingest.graph.report import FeaturesRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbered, Numbering
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import MOST_ID_PARTS, Table, as_text
from oddnodes.ingest.values.categories import CategoryReader
from oddnodes.ingest.values.ids import id_cells
from oddnodes.ingest.values.numbers import is_missing
from oddnodes.ingest.values.times import TimeReader


class FeatureFile:
    def __init__(
        self,
        table: Table,
        mapping: Mapping,
        numbering: Numbering,
        label_columns: list[str],
        base: Sequence[AccountRows],
    ) -> None:
        """Read the file. Columns named like `label_columns` must not become features."""
        self._table, self._base = table, base
        customer = named_columns(table, mapping, "customer", MOST_ID_PARTS) or []
        segment = named_columns(table, mapping, "segment") or []
        time = named_columns(table, mapping, "node_time", 2) or []
        self._rows = NodeRows(table, mapping, "feature_id", numbering, customer + segment)
        self._used = {
            "feature_id": self._rows.columns,
            "node_time": time,
            "customer": customer,
            "segment": segment,
        }
        others = table.others([*self._rows.columns, *time, *customer])
        self._ignored = [c for c in others if _is_no_feature(table, c, label_columns)]
        columns = [column for column in others if column not in self._ignored]
        self._names = table.labels(columns)
        self._check_names()

        texts = [
            column
            for name in filter(str.strip, (mapping.text_features or "").split(","))
            for column in named_columns(table, mapping, "text_features", wanted=name) or []
        ]
        is_text_in_base = not base or any(
            name in part.categories for part in base for name in table.labels(segment)
        )
        texts += segment if is_text_in_base else []
        self._values = FeatureColumns(table, columns, texts, mapping, base)
        way_out = "Correct it, or set `node_time` to another column."
        self._times = TimeReader(table, time, way_out, mapping.date_order)
        self._customers = CategoryReader("+".join(table.labels(customer)))
        self._segments = CategoryReader("".join(table.labels(segment)))
        for block in table.blocks():
            self._rows.add(block)
            self._values.add(block)
            if time:
                self._times.add(block)
            if customer:
                # Else all accounts with `N/A` for an owner would be one customer's.
                owners = id_cells(table, block, customer)
                self._customers.add(owners.set(is_missing(owners).fill_null(True), None))
            if segment:
                self._segments.add(as_text(block.to_series(segment[0])))

    def finish(self, accounts: Numbered, in_graph: Array) -> tuple[AccountRows, FeaturesRead]:
        values, categories = self._values.finish()
        # A day's file in the base's columns may list only accounts that were opened that day.
        nodes = self._rows.nodes(accounts, in_graph, may_be_new=bool(self._base))
        rows = AccountRows(
            nodes,
            self._names,
            values,
            categories,
            self._values.dates,
            customer=self._customers.finish() if self._used["customer"] else None,
            segment=self._segments.finish() if self._used["segment"] else None,
        )
        if self._used["node_time"]:
            time, unit = self._times.finish(base_unit := node_time_unit(self._base))
            if unit and base_unit not in (None, unit):
                problem = "`node_time` has dates in only one of this file and the base graph."
                raise self._table.source.error(problem)
            rows = replace(rows, time=time, time_unit=unit)
        described = self._table.describe(self._used, self._ignored)
        read = FeaturesRead(
            **vars(self._rows.describe(described, nodes, in_graph)),
            features=len(self._names),
            text_columns=list(categories),
            date_columns=rows.dates,
            decimal=self._values.decimal,
            missing_values=int(np.isnan(values).sum()),
            infinite_values=self._values.infinite_values,
            time_unit=rows.time_unit,
            blank_times=int(np.isnan(rows.time).sum()),
        )
        codes = [column.codes for column in (rows.customer, rows.segment) if column]
        kept = self._rows.distinct(accounts, nodes, nodes, values, rows.time, *codes)
        return rows.select(kept), read

    def _check_names(self) -> None:
        source, base_names = self._table.source, feature_names(self._base)
        if twice := [name for name, count in Counter(self._names).items() if count > 1]:
            raise source.error(f"several columns are named {listed(twice)}. Rename them.")
        if self._names and base_names and (differing := set(base_names) ^ set(self._names)):
            raise source.error(
                f"the columns must be those of the base graph, but only one of the two has "
                f"{listed(sorted(differing))}."
            )


def _is_no_feature(table: Table, column: int, label_columns: list[str]) -> bool:
    is_index = table.has_header and column == 0 and names.is_row_index(table.columns[column])
    return is_index or names.key(table.label(column)) in map(names.key, label_columns)
