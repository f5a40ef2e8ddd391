"""Labels, from a file of nodes or from flags on the transfers."""

import math
import unicodedata
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import polars as pl

from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.types import Array, Nodes, Plain
from oddnodes.ingest.columns import names
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.node_rows import NodeRows
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.source import listed, quoted
from oddnodes.ingest.table import LINE, Table, as_text

HEADER_KEYS = (names.NODE_ID | names.LABEL) - names.LABEL_WORDS
MOST_VALUES = 100
_MEANINGS = {1: "illicit", 0: "licit", UNLABELLED: "unlabelled"}


class LabelReader:
    """Collects a label column. What a value means is settled once all are known."""

    def __init__(self, table: Table, columns: list[int], positive: str | None) -> None:
        self._table, self._columns = table, columns
        self._positive = None if positive is None else _usual(positive)
        self._first_lines: dict[str, int] = {}  # by value, in the order met
        self._codes: list[Array] = []

    def add(self, block: pl.DataFrame) -> None:
        cells = as_text(block.to_series(self._columns[0])).fill_null("")
        rows = cells.arg_unique().head(MOST_VALUES + 1)
        for value, line in zip(cells.gather(rows), block[LINE].gather(rows), strict=True):
            self._first_lines.setdefault(value, line)
        if len(self._first_lines) > MOST_VALUES:
            option = "edge_label" if self._table.source.role == "edges" else "label"
            problem = f"{self._name} has over {MOST_VALUES} different values, so it holds no labels"
            raise self._table.choice_error(problem, option)
        codes = cells.cast(pl.Enum(list(self._first_lines))).to_physical()
        self._codes.append(codes.to_numpy())

    def finish(self) -> tuple[Array, Plain]:
        """Each row's label, and what each value was taken to mean."""
        values = {value: _usual(value) for value in self._first_lines}
        stated = {word for word in values.values() if word and word not in names.UNKNOWN}
        illicit = self._illicit(stated, values)
        meanings = [
            1 if word in illicit else 0 if word in stated else UNLABELLED
            for word in values.values()
        ]
        labels = np.array(meanings, np.int8)[np.concatenate([np.empty(0, np.uint8), *self._codes])]
        return labels, dict(sorted(zip(values, map(_MEANINGS.get, meanings), strict=True)))

    @property
    def _name(self) -> str:
        return quoted(self._table.label(self._columns[0]))

    def _illicit(self, stated: set[str], values: dict[str, str]) -> frozenset[str]:
        table, found = self._table, listed(sorted(stated))
        if self._positive in names.ILLICIT and stated <= names.ILLICIT | names.LICIT:
            return names.ILLICIT
        if self._positive is not None:
            if self._positive not in stated and len(stated) > 1:
                raise table.source.error(
                    f"`positive` is {quoted(self._positive)}, but {self._name} holds {found}."
                )
            return frozenset({self._positive})
        keys = list(map(names.key, table.columns))
        if sorted(filter(None, keys)) == ["class", "txid"] and stated <= {"1", "2"}:  # Elliptic
            return frozenset({"1"})
        is_inverted = keys[self._columns[0]] in names.LICIT_COLUMN
        for value, word in values.items():
            if word in stated and (is_inverted or word not in names.LABEL_WORDS):
                raise table.error_at(
                    self._first_lines[value],
                    f"it is not plain what {quoted(value)} in {self._name} means. Correct it, or "
                    f"set `positive` to the value that means illicit. The values are {found}.",
                )
        return names.ILLICIT


def read_labels(
    table: Table, mapping: Mapping, numbering: Numbering
) -> tuple[NodeRows, Array, Plain]:
    """The rows, their labels, and how the file was read."""
    rows = NodeRows(table, "label_id", mapping.label_id, numbering)
    columns = _find_label_column(table, mapping.label, rows.columns)
    reader = LabelReader(table, columns, mapping.positive)
    for block in table.blocks():
        rows.add(block)
        if columns:
            reader.add(block)
    labels, values = reader.finish() if columns else (np.ones(table.tally["rows"], np.int8), {})
    read = table.describe(
        {"label_id": rows.columns, "label": columns}, table.others([*rows.columns, *columns])
    )
    return rows, labels, asdict(read) | {"label_values": values}


def label_ends(labels: Array, source: Nodes, target: Nodes, flags: Array) -> None:
    """A flagged transfer makes its ends illicit; one with an unknown flag leaves them in doubt."""
    clean, flagged = np.zeros((2, len(labels)), bool)
    for ends in (source, target):
        clean[ends] = True
        flagged[ends[flags == 1]] = True
    for ends in (source, target):
        clean[ends[flags == UNLABELLED]] = False
    labels[clean & (labels == UNLABELLED)] = 0
    labels[flagged] = 1


def _find_label_column(table: Table, wanted: str | None, id_columns: list[int]) -> list[int]:
    if wanted:
        columns = table.find("label", wanted)
        if set(columns) & set(id_columns):
            raise table.choice_error("the id and the label are the same column", "label_id")
        return columns
    others = table.others([*id_columns])
    named = [column for column in table.named(names.LABEL) if column in others]
    candidates = named or [c for c in others if c or not names.is_row_index(table.columns[c])]
    if not candidates:
        raise table.source.error(
            "the file has no column of labels. If it lists only illicit nodes, set `label` to none."
        )
    if len(candidates) > 1:
        raise table.choice_error("it is not plain which column holds the labels", "label")
    return candidates


def _usual(value: str) -> str:
    """One spelling for TRUE and true, and for 1, +1 and 1.0."""
    word = unicodedata.normalize("NFKC", value).strip().casefold()
    with suppress(ValueError):
        if math.isfinite(number := float(word.replace(",", "."))):
            return f"{number + 0:.15g}"
    return word
