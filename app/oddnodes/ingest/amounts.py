"""Amounts: their currencies, blanks and signs."""

import numpy as np
import polars as pl

from oddnodes.core.types import Floats, Nodes, Plain
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.numbers import NumberReader
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import Table, as_text

LARGEST_AMOUNT = 1e100  # sums and squares of amounts stay finite
LARGEST_COUNT = 1e15


class AmountReader:
    """Reads the amount, count and currency columns of an edge list."""

    def __init__(self, table: Table, columns: dict[str, list[int]], mapping: Mapping) -> None:
        self._table, self._columns, self._mapping = table, columns, mapping
        self._numbers = NumberReader(table, columns["weight"] + columns["count"], mapping.decimal)
        self._rates = {code.strip().upper(): rate for code, rate in (mapping.rates or {}).items()}
        self._currencies: set[str] = set()
        self._tally = {"blank_amounts": 0, "negative_amounts": 0, "blank_counts": 0}
        if self._rates and not (columns["currency"] and columns["weight"]):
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
        self._tally["blank_amounts"] += int(is_blank.sum())
        self._tally["negative_amounts"] += int(is_negative.sum())
        amounts = np.where(is_blank | (amounts == 0), 0.0, amounts)
        if self._columns["currency"]:
            amounts *= self._rate_of_rows(block, amounts != 0)
        return np.abs(amounts) if self._mapping.negatives == "absolute" else amounts

    def counts(self, block: pl.DataFrame) -> Floats:
        (column,) = self._columns["count"]
        way_out = (
            "Correct it, or set `count` to none, and `weight` to this column if it holds weights."
        )
        counts = self._numbers.read(block, column, way_out)
        wrong = (counts < 1) | (counts > LARGEST_COUNT) | (counts > np.floor(counts))
        self._refuse(block, column, wrong, f"is not a number of transfers. {way_out}")
        self._tally["blank_counts"] += int(np.isnan(counts).sum())
        return np.nan_to_num(counts, nan=1.0)

    def describe(self) -> Plain:
        units = filter(None, self._numbers.units.values())
        currencies = sorted(self._currencies.union(units))
        return {**self._tally, "decimal": self._numbers.decimal, "currencies": currencies}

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


def net_amounts(source: Nodes, target: Nodes, amount: Floats, directed: bool) -> tuple[Floats, int]:
    """Amounts with each pair's refunds spread over its payments, and how many pairs end below 0."""
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    pair = pl.Series(source.astype(np.int64) << 32 | target)
    touched = np.flatnonzero(pair.is_in(pair.filter(amount < 0).implode()).to_numpy())
    # Adding in order of size makes the sums independent of the order of the rows.
    touched = touched[np.argsort(amount[touched])]
    group = np.unique(pair.to_numpy()[touched], return_inverse=True)[1]
    paid = np.maximum(amount[touched], 0)
    net, gross = np.bincount(group, amount[touched]), np.bincount(group, paid)
    share = np.divide(paid, gross[group], out=np.zeros(len(paid)), where=paid > 0)
    amount[touched] = share * np.maximum(net, 0)[group]
    return amount, int((net < 0).sum())
