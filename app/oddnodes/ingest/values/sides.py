"""Which rows of a statement are money in."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from oddnodes.core.types import Array, Floats
from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.indicators import side_words
from oddnodes.ingest.columns.roles import EdgeColumns
from oddnodes.ingest.source import Choice
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.values.numbers import CREDIT_SIDE, DEBIT_SIDE, without_side

ReadNumbers = Callable[[pl.DataFrame, list[int]], Floats]


class SideReader:
    """Gives a block's amounts, without a sign that only shows their side, and its credits."""

    def __init__(self, table: Table, columns: EdgeColumns, read_numbers: ReadNumbers) -> None:
        self._table, self._roles, self._statement = table, columns.roles, columns.statement
        self._read_numbers = read_numbers
        self.usual_signs: dict[bool, float] = {}  # by whether the side is the credits

    def read(self, block: pl.DataFrame) -> tuple[Floats, Array | None]:
        way, weights = self._statement.way, self._roles["weight"]
        if way == "sign":
            return self._by_sign(block)
        amounts = self._read_numbers(block, weights)
        if way is None:
            return amounts, None
        if way == "indicator":
            is_credit = self._by_indicator(block)
        else:
            either, is_credit = self._by_columns(block)
            amounts = amounts if weights else either
        for side in (False, True):
            own = np.flatnonzero(is_credit == side)
            # Many banks also write debits as negative. A sign against that habit is a correction.
            if side not in self.usual_signs and (votes := np.nansum(np.sign(amounts[own]))):
                self.usual_signs[side] = np.sign(votes)
            amounts[own] *= self.usual_signs.get(side, 1)
        return amounts, is_credit

    def _by_sign(self, block: pl.DataFrame) -> tuple[Floats, Array]:
        weights = self._roles["weight"]
        cells = block.to_series(weights[0])
        if cells.dtype != pl.String or not cells.str.contains(r"\pL").any():
            amounts = self._read_numbers(block, weights)
            return np.abs(amounts), (amounts > 0) & self._plain_is_credit
        credit, debit = (
            cells.str.contains(side).fill_null(False).to_numpy()
            for side in (CREDIT_SIDE, DEBIT_SIDE)
        )
        amounts = self._read_numbers(block.with_columns(without_side(cells)), weights)
        return np.abs(amounts), credit | (~debit & (amounts > 0) & self._plain_is_credit)

    @cached_property
    def _plain_is_credit(self) -> bool:
        """A card's statement marks only its credits, so the rest are debits."""
        marks_credits = False
        for block in self._table.blocks():
            text = as_text(block.to_series(self._roles["weight"][0]))
            if text.str.contains(rf"{DEBIT_SIDE}|[-(\u2212\u2013].*[0-9]|[0-9].*-").any():
                return True
            marks_credits |= text.str.contains(CREDIT_SIDE).any()
        return not marks_credits

    def _by_indicator(self, block: pl.DataFrame) -> Array:
        (column,), stated = self._roles["direction"], self._statement.credit_values
        words = side_words(block.to_series(column))
        is_credit = words.is_in(stated or names.CREDIT_WORDS).fill_null(False)
        is_known = words.is_not_null() if stated else is_credit | words.is_in(names.DEBIT_WORDS)
        wrong = ~is_known.fill_null(False)
        for weight in self._roles["weight"][:1]:  # a row with only a balance has no side
            wrong &= words.is_not_null() | block.to_series(weight).is_not_null()
        if wrong.any():
            option = self._table.option(column)
            values = sorted(filter(None, self._table.distinct(column, 20)))
            credits = ",".join(value for value in values if value.lower() in names.CREDIT_WORDS)
            likely = [f"{option}={value}" for value in filter(None, [credits, *values])]
            problem = (
                "does not say whether money came in or went out. Correct it, or set `direction` "
                f"to `{option}=` and the values that mean in, with commas between."
            )
            choice = Choice("direction", likely, is_ranked=False)
            self._table.refuse(block, column, wrong, problem, choice)
        return is_credit.to_numpy()

    def _by_columns(self, block: pl.DataFrame) -> tuple[Floats, Array]:
        debit, credit = (self._read_numbers(block, self._roles[r]) for r in ("debit", "credit"))
        has_debit, has_credit = (np.nan_to_num(side) != 0 for side in (debit, credit))
        if (both := has_debit & has_credit).any():
            problem = "stands beside a debit. Split the row, or remove it if it is a total."
            self._table.refuse(block, self._roles["credit"][0], pl.Series(both), problem)
        is_credit = has_credit | (np.isnan(debit) & ~np.isnan(credit))
        return np.where(is_credit, credit, debit), is_credit
