"""What the values of a column of labels or flags mean."""

import math
import unicodedata
from contextlib import suppress

import numpy as np
import polars as pl

from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.types import Array
from oddnodes.ingest.columns import names
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import LINE, Table, as_text

MOST_VALUES = 100
_MEANINGS = {1: "illicit", 0: "licit", UNLABELLED: "unlabelled"}


class LabelReader:
    """Collects a label column. What a value means is settled once all are known."""

    def __init__(self, table: Table, columns: list[int], mapping: Mapping) -> None:
        self._table, self._columns = table, columns
        self._positive = None if mapping.positive is None else _usual(mapping.positive)
        self._is_inherited = mapping.is_inherited("positive")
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

    def finish(self) -> tuple[Array, dict[str, str]]:
        """Each row's label, and what each value was taken to mean."""
        values = {value: _usual(value) for value in self._first_lines}
        stated = {word for word in values.values() if word and word not in names.UNKNOWN}
        illicit = self._illicit(stated, values)
        meanings = [
            1 if word in illicit else 0 if word in stated else UNLABELLED
            for word in values.values()
        ]
        labels = np.array(meanings, np.int8)[np.concatenate([np.empty(0, np.uint8), *self._codes])]
        return labels, dict(sorted(zip(values, map(_MEANINGS.__getitem__, meanings), strict=True)))

    @property
    def _name(self) -> str:
        return quoted(self._table.label(self._columns[0]))

    def _illicit(self, stated: set[str], values: dict[str, str]) -> frozenset[str]:
        table, found = self._table, listed(sorted(stated))
        # The rarer value is the likelier to mean illicit.
        counts = np.bincount(np.concatenate([np.empty(0, np.uint8), *self._codes]))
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
