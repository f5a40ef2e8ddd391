"""Amounts: their currencies, blanks and signs."""

import numpy as np
import polars as pl

from oddnodes.core.types import Floats
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.values.numbers import NumberReader

LARGEST_AMOUNT = 1e100  # sums and squares of amounts stay finite
LARGEST_COUNT = 1e15


class AmountReader:
    """Reads the amount, count and currency columns of an edge list."""

    def __init__(self, table: Table, columns: dict[str, list[int]], mapping: Mapping) -> None:
        self._table, self._columns, self._mapping = table, columns, mapping
        self._numbers = NumberReader(table, columns["weight"] + columns["count"], mapping.decimal)
        self._rates = {code.strip().upper(): rate for code, rate in (mapping.rates or {}).items()}
        self._currencies: set[str] = set()
        self.blanks = self.negatives = self.blank_counts = 0
        if (
            self._rates
            and not (columns["currency"] and columns["weight"])
            and not mapping.is_inherited("rates")
        ):
            option = "currency" if columns["weight"] else "weight"
            raise table.choice_error(f"`rates` is given, but no {option} column is known", option)

    def amounts(self, block: pl.DataFrame) -> Floats:
        (column,) = self._columns["weight"]
        way_out = "Correct it, or set `weight` to another column or to none."
        amounts = self._numbers.read(block, column, way_out)
        self._refuse(block, column, np.abs(amounts) > LARGEST_AMOUNT, "is too large for an amount.")
        is_blank, is_negative = np.isnan(amounts), amounts < 0
        if self._mapping.negatives is None:
            self._refuse(
                block, column, is_negative, "is negative. Set `negatives` to absolute or net."
            )
        self.blanks += int(is_blank.sum())
        self.negatives += int(is_negative.sum())
        amounts = amounts + 0.0  # a copy, with no negative zero
        if self._columns["currency"]:
            amounts *= self._rate_of_rows(block, ~is_blank & (amounts != 0))
        return np.abs(amounts) if self._mapping.negatives == "absolute" else amounts

    def counts(self, block: pl.DataFrame) -> Floats:
        (column,) = self._columns["count"]
        way_out = (
            "Correct it, or set `count` to none, and `weight` to this column if it holds weights."
        )
        counts = self._numbers.read(block, column, way_out)
        wrong = (counts < 1) | (counts > LARGEST_COUNT) | (counts > np.floor(counts))
        self._refuse(block, column, wrong, f"is not a number of transfers. {way_out}")
        self.blank_counts += int(np.isnan(counts).sum())
        return np.nan_to_num(counts, nan=1.0)

    @property
    def decimal(self) -> str | None:
        return self._numbers.decimal

    @property
    def currencies(self) -> list[str]:
        return sorted(self._currencies.union(filter(None, self._numbers.units.values())))

    def _rate_of_rows(self, block: pl.DataFrame, has_amount: np.ndarray) -> Floats | float:
        (column,) = self._columns["currency"]
        codes = as_text(block.to_series(column)).str.to_uppercase()
        self._currencies.update(codes.drop_nulls().unique())
        if self._rates:
            rates = codes.replace_strict(self._rates, default=None, return_dtype=pl.Float64)
            lacking = listed(sorted(self._currencies.difference(self._rates))) or "blanks"
            wrong = rates.is_null().to_numpy() & has_amount
            self._refuse(block, column, wrong, f"has no rate: `rates` lacks {lacking}.")
            return rates.fill_null(1.0).to_numpy()
        if len(self._currencies) > 1:
            raise self._table.source.error(
                f"the amounts are in several currencies: {listed(sorted(self._currencies))}. Set "
                "`rates` to a JSON map from each to its rate, or `currency` to none to add the "
                "amounts as they are."
            )
        return 1.0

    def _refuse(self, block: pl.DataFrame, column: int, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            self._table.refuse(block, column, pl.Series(wrong), problem)
