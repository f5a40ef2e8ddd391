"""A file of labels, and when each became known."""

import numpy as np

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.labels import UNLABELLED, LabelLog
from oddnodes.core.types import Array, Floats
from oddnodes.ingest.columns import names
from oddnodes.ingest.graph.node_rows import NodeRows, named_columns
from oddnodes.ingest.graph.report import LabelsRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbering import Numbered, Numbering
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.values.labels import LabelReader
from oddnodes.ingest.values.numbers import holds_numbers
from oddnodes.ingest.values.times import TimeReader, holds_dates


class LabelFile:
    def __init__(
        self, table: Table, mapping: Mapping, numbering: Numbering, unit: TimeUnit | None
    ) -> None:
        """Read the file. `unit` is that of the transfers' times."""
        self._table, self._unit = table, unit
        self._is_id_named = bool(mapping.label_id) and not mapping.is_inherited("label_id")
        time = named_columns(table, mapping, "label_time", 2)
        self._rows = NodeRows(table, mapping, "label_id", numbering, time or [])
        label = named_columns(table, mapping, "label")
        if time is None:
            time = self._find_time_column([*self._rows.columns, *(label or [])])
        # A base's `label=none` must not make illicit those whom this file calls licit.
        if label is None or (not label and mapping.is_inherited("label")):
            label = self._find_label_column([*self._rows.columns, *time], is_needed=label is None)
        if set(label) & set(self._rows.columns):
            raise table.choice_error("the id and the label are the same column", "label_id")
        self._used = {"label_id": self._rows.columns, "label": label, "label_time": time}

        self._values = LabelReader(table, label, mapping)
        way_out = "Correct it, or set `label_time` to another column or to none."
        self._times = TimeReader(table, time, way_out, mapping.date_order)
        for block in table.blocks():
            self._rows.add(block)
            if label:
                self._values.add(block)
            if time:
                self._times.add(block)

    @property
    def telling_columns(self) -> list[str]:
        """The names of the columns that give a label away."""
        return self._table.labels(self._used["label"] + self._used["label_time"])

    def finish(self, accounts: Numbered, in_graph: Array) -> tuple[LabelLog, LabelsRead]:
        may_be_new = self._is_id_named and bool(accounts.base.transfers)
        nodes = self._rows.nodes(accounts, in_graph, may_be_new)
        has_values = self._used["label"]
        values, meanings = self._values.finish() if has_values else (np.ones(len(nodes), "i1"), {})
        time = self._read_times() if self._used["label_time"] else np.full(len(nodes), np.nan)
        # An account may be listed once for each date, and its latest label holds.
        date = np.unique(np.nan_to_num(time, nan=-np.inf), return_inverse=True)[1]
        kept = self._rows.distinct(accounts, nodes, nodes.astype(np.int64) << 32 | date, values)
        log = LabelLog(nodes, values, time, np.zeros(len(nodes), bool)).select(kept)
        used = [column for columns in self._used.values() for column in columns]
        described = self._table.describe(self._used, self._table.others([*used]))
        return log.followed_by_later(accounts.base.label_log(), len(accounts)), LabelsRead(
            **vars(self._rows.describe(described, nodes, in_graph)),
            label_values=meanings,
            dated_labels=int((~np.isnan(log.time) & (log.value != UNLABELLED)).sum()),
        )

    def _read_times(self) -> Floats:
        time, unit = self._times.finish(self._unit)
        if unit not in (None, self._unit):
            kinds = {None: "no times", "seconds": "dates", "steps": "step numbers"}
            name = quoted(self._table.label(self._used["label_time"][0]))
            raise self._table.source.error(
                f"{name} has {kinds[unit]}, but the transfers have {kinds[self._unit]}. Set "
                "`label_time` to a matching column or to none."
            )
        return time

    def _find_time_column(self, taken: list[int]) -> list[int]:
        named = (
            c for keys in names.LABEL_TIME_TIERS for c in self._table.named(keys) if c not in taken
        )
        return [column for column in named if self._holds_times(column)][:1]

    def _holds_times(self, column: int) -> bool:
        """A column called `closed` or `reported` may well hold yes and no."""
        cells = self._table.sample.to_series(column)
        if not cells.count():  # dates may be rare, as only reported accounts have one
            filled = (block.to_series(column).drop_nulls() for block in self._table.blocks())
            cells = next(filter(len, filled), cells)
        if self._unit is None or not cells.count():
            return False
        if holds_dates(cells):
            return self._unit == "seconds"
        largest = np.nanmax(as_text(cells).cast(float, strict=False).to_numpy(), initial=0)
        return bool(holds_numbers(cells)) and largest > (1 if self._unit == "steps" else 25_000)

    def _may_hold_outcomes(self, column: int) -> bool:
        cells = as_text(self._table.sample.to_series(column)).str.to_lowercase()
        is_named = bool(names.words(self._table.columns[column]) & names.OUTCOME_WORDS)
        return is_named or cells.is_in(names.CLEARED).any()

    def _find_label_column(self, taken: list[int], is_needed: bool) -> list[int]:
        table, others = self._table, self._table.others([*taken])
        named = [column for column in table.named(names.LABEL) if column in others]
        if not is_needed and not named:
            if outcomes := list(filter(self._may_hold_outcomes, others)):
                raise table.choice_error(
                    f"the base graph's file listed only illicit nodes, but here "
                    f"{listed(table.labels(outcomes))} may hold labels (`label=none` says not)",
                    "label",
                    [*map(table.option, outcomes), "none"],
                )
            return []
        candidates = named or [c for c in others if c or not names.is_row_index(table.columns[c])]
        if not candidates:
            raise table.source.error(
                "the file has no column of labels. If it lists only illicit nodes, set `label` to "
                "none.",
                choice=Choice("label", ["none"]),
            )
        if len(candidates) > 1:
            likely = list(map(table.option, candidates))
            raise table.choice_error(
                "it is not plain which column holds the labels", "label", likely
            )
        return candidates
