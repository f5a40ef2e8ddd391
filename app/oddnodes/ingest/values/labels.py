"""What the values of a column of labels or flags mean."""

import math
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.partitions.stretches import count_each
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array
from oddnodes.ingest.columns import names
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import LINE, Table, as_text

MOST_VALUES = 100
_MEANINGS = {1: "illicit", 0: "licit", UNLABELLED: "unlabelled"}


class CodedLabels(NamedTuple):
    """Of one block."""

    first_lines: dict[str, int]  # by value, in the order met
    codes: Array  # places among those


def coded_labels(table: Table, column: int, block: pl.DataFrame) -> CodedLabels:
    cells = as_text(block.to_series(column)).fill_null("")
    rows = cells.arg_unique().head(MOST_VALUES + 1)
    first_lines = dict(zip(cells.gather(rows), block[LINE].gather(rows), strict=True))
    _check_few(table, column, first_lines)
    return CodedLabels(first_lines, cells.cast(pl.Enum(list(first_lines))).to_physical().to_numpy())


def _check_few(table: Table, column: int, values: dict[str, int]) -> None:
    if len(values) > MOST_VALUES:
        option = "edge_label" if table.source.role == "edges" else "label"
        name = quoted(table.label(column))
        problem = f"{name} has over {MOST_VALUES} different values, so it holds no labels"
        raise table.choice_error(problem, option)


class LabelReader:
    """Collects a label column. What a value means is settled once all are known."""

    def __init__(
        self, table: Table, columns: list[int], mapping: Mapping, workspace: Workspace = HERE
    ) -> None:
        self._table, self._columns, self._workspace = table, columns, workspace
        self._positive = None if mapping.positive is None else _usual(mapping.positive)
        self._is_inherited = mapping.is_inherited("positive")
        self._first_lines: dict[str, int] = {}  # by value, in the order met
        self._codes = workspace.growing(table.expected_rows, np.uint8)

    def add(self, block: pl.DataFrame) -> None:
        self.add_coded(coded_labels(self._table, self._columns[0], block))

    def add_coded(self, block: CodedLabels) -> None:
        for value, line in block.first_lines.items():
            self._first_lines.setdefault(value, line)
        _check_few(self._table, self._columns[0], self._first_lines)
        places = np.array(list(map(list(self._first_lines).index, block.first_lines)), np.uint8)
        self._codes.extend(places[block.codes])

    def finish(self) -> tuple[Array, dict[str, str]]:
        """Each row's label, and what each value was taken to mean."""
        values = {value: _usual(value) for value in self._first_lines}
        stated = {word for word in values.values() if word and word not in names.UNKNOWN}
        codes = self._codes.take()
        illicit = self._illicit(stated, values, count_each(codes, len(values))[:-1])
        meanings = [
            1 if word in illicit else 0 if word in stated else UNLABELLED
            for word in values.values()
        ]
        by_code = np.array(meanings, np.int8)
        labels = self._workspace.computed(len(codes), lambda rows: by_code[codes[rows]])
        return labels, dict(sorted(zip(values, map(_MEANINGS.__getitem__, meanings), strict=True)))

    @property
    def _name(self) -> str:
        return quoted(self._table.label(self._columns[0]))

    def _illicit(self, stated: set[str], values: dict[str, str], counts: Array) -> frozenset[str]:
        table, found = self._table, listed(sorted(stated))
        # The rarer value is the likelier to mean illicit.
        by_rarity = [value for _, value in sorted(zip(counts, values, strict=True))]
        choice = Choice("positive", [value for value in by_rarity if values[value] in stated])
        if self._positive in names.ILLICIT and stated <= names.ILLICIT | names.LICIT:
            return names.ILLICIT
        if self._positive is not None:
            # A base's `positive=SAR` must not make licit those whom this file calls illicit.
            is_own_word = self._positive.isalpha() and self._positive not in names.LICIT
            is_contradicted = self._is_inherited and is_own_word and stated & names.ILLICIT
            if self._positive not in stated and (len(stated) > 1 or is_contradicted):
                raise table.source.error(
                    f"`positive` is {quoted(self._positive)}, but {self._name} holds {found}.",
                    choice=choice,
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
                    choice,
                )
        return names.ILLICIT


def _usual(value: str) -> str:
    """One spelling for TRUE and true, and for 1, +1 and 1.0."""
    word = unicodedata.normalize("NFKC", value).strip().casefold()
    with suppress(ValueError):
        if math.isfinite(number := float(word.replace(",", "."))):
            return f"{number + 0:.15g}"
    return word
