"""Amounts: their sides, currencies, blanks and signs."""

import numpy as np
import polars as pl

from oddnodes.core.types import Array, Floats
from oddnodes.ingest.columns.roles import EdgeColumns
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Choice
from oddnodes.ingest.table import Table
from oddnodes.ingest.tally import Tally
from oddnodes.ingest.values.currencies import CurrencyReader
from oddnodes.ingest.values.numbers import NumberReader
from oddnodes.ingest.values.sides import SideReader

LARGEST_AMOUNT = 1e100  # sums and squares of amounts stay finite
LARGEST_COUNT = 1e15


class AmountReader:
    """Reads the amount, direction, count and currency columns of an edge list."""

    def __init__(self, table: Table, columns: EdgeColumns, mapping: Mapping, tally: Tally) -> None:
        self._table, self._roles, self._mapping = table, columns.roles, mapping
        self._statement = columns.statement
        self.columns = self._roles["weight"] or self._roles["debit"] + self._roles["credit"]
        self._numbers = NumberReader(
            table,
            self.columns + self._roles["count"],
            mapping.decimal,
            mapping.is_inherited("decimal"),
        )
        self._sides = SideReader(table, columns, self._sum)
        self._currency = None
        if self.columns and self._roles["currency"]:
            self._currency = CurrencyReader(table, self._roles["currency"][0], mapping)
        elif mapping.rates and not mapping.is_inherited("rates"):
            option = "currency" if self.columns else "weight"
            raise table.choice_error(f"`rates` is given, but no {option} column is known", option)
        self._tally = tally

    @property
    def learned(self) -> object:
        return self.decimal, self._numbers.units, self.currencies, self._sides.usual_signs

    def amounts(self, block: pl.DataFrame) -> tuple[Floats, Array | None]:
        """The amounts, with NaN for a blank, and in a statement which rows are credits."""
        amounts, is_credit = self._sides.read(block)
        if not self.columns:
            return amounts, is_credit
        is_blank, is_negative = np.isnan(amounts), amounts < 0
        if is_negative.any():
            self._check_negatives(block, is_negative)
        self._tally.negative_amounts += int(is_negative.sum())
        amounts += 0.0  # no negative zero
        if self._currency:
            amounts *= self._currency.rates(block, ~is_blank & (amounts != 0))
        return np.abs(amounts) if self._mapping.negatives == "absolute" else amounts, is_credit

    def counts(self, block: pl.DataFrame) -> Floats:
        (column,) = self._roles["count"]
        way_out = (
            "Correct it, or set `count` to none, and `weight` to this column if it holds weights."
        )
        counts = self._numbers.read(block, column, way_out)
        wrong = (counts < 1) | (counts > LARGEST_COUNT) | (counts > np.floor(counts))
        self._refuse(block, column, wrong, f"is not a number of transfers. {way_out}")
        self._tally.blank_counts += int(np.isnan(counts).sum())
        return np.nan_to_num(counts, nan=1.0)

    @property
    def decimal(self) -> str | None:
        return self._numbers.decimal

    @property
    def currencies(self) -> list[str]:
        codes = self._currency.codes if self._currency else set()
        return sorted(codes.union(filter(None, self._numbers.units.values())))

    def _sum(self, block: pl.DataFrame, columns: list[int]) -> Floats:
        """A new array, with NaN where all the columns are blank."""
        way_out = "Correct it, or set `weight` to another column or to none."
        total = np.full(len(block), np.nan)
        for place, column in enumerate(columns):
            values = self._numbers.read(block, column, way_out)
            is_huge = np.abs(values) > LARGEST_AMOUNT
            self._refuse(block, column, is_huge, "is too large for an amount.")
            if place:
                values = np.where(np.isnan(total), values, total + np.nan_to_num(values))
            total[:] = values
        return total

    def _check_negatives(self, block: pl.DataFrame, is_negative: Array) -> None:
        statement, negatives = self._statement, self._mapping.negatives
        row = int(is_negative.argmax())
        filled = [c for c in self.columns if block[row, c] not in (None, 0, "0", "0.00")]
        column = (filled or self.columns)[0]
        # Dropping the signs of a statement would turn its credits into payments.
        is_statement = statement.ends == "counterparty" or (
            statement.ends == "account" and negatives != "net"
        )
        if is_statement and not statement.way and not statement.is_settled:
            problem = (
                "is negative. Set `direction` to sign if that means money out of the account, or "
                "to none, and then `negatives`, if it means a refund."
            )
            self._refuse(block, column, is_negative, problem, Choice("direction", ["sign", "none"]))
        if negatives is None:
            problem = "has the opposite sign to its side" if statement.way else "is negative"
            problem += ". Set `negatives` to absolute or net"
            problem += "." if statement.way else ", or `direction` to sign for a statement."
            choice = Choice("negatives", ["net", "absolute"])
            self._refuse(block, column, is_negative, problem, choice)

    def _refuse(
        self,
        block: pl.DataFrame,
        column: int,
        wrong: Array,
        problem: str,
        choice: Choice | None = None,
    ) -> None:
        if wrong.any():
            self._table.refuse(block, column, pl.Series(wrong), problem, choice)
