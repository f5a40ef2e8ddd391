"""Amounts in several currencies or tokens are added only at stated rates."""

import json

import numpy as np
import polars as pl

from oddnodes.core.types import Array, Floats
from oddnodes.ingest.columns import names
from oddnodes.ingest.mapping import MOST_RATES, Mapping
from oddnodes.ingest.source import Choice, listed
from oddnodes.ingest.table import Table, as_text

NATIVE = "BLANK"  # among tokens, a blank is the chain's own coin


class CurrencyReader:
    def __init__(self, table: Table, column: int, mapping: Mapping) -> None:
        self._table, self._column, self._mapping = table, column, mapping
        self._rates = {_code(code): rate for code, rate in (mapping.rates or {}).items()}
        name = names.plain_key(table.columns[column])
        self._holds_tokens = any(name in keys for keys in names.ASSET_TIERS)
        self.codes: set[str] = set()

    def rates(self, block: pl.DataFrame, has_amount: Array) -> Floats | float:
        cells = as_text(block.to_series(self._column))
        if self._holds_tokens:
            cells = cells.set(cells.is_null() & pl.Series(has_amount), NATIVE)
        codes = {value: _code(value) for value in cells.unique().drop_nulls()}
        self.codes.update(codes.values())
        if self._rates:
            known = {value: self._rates.get(code) for value, code in codes.items()}
            rates = cells.replace_strict(known, default=None, return_dtype=pl.Float64)
            wrong = rates.is_null() & pl.Series(has_amount)
            if wrong.any():
                lacking = listed(sorted(self.codes.difference(self._rates))) or "blanks"
                problem = f"has no rate: `rates` lacks {lacking}."
                self._table.refuse(block, self._column, wrong, problem, self._all_rates())
            return np.nan_to_num(rates.to_numpy(), nan=1.0)
        if len(self.codes) > 1:
            raise self._table.source.error(
                f"the amounts are in several currencies: {listed(sorted(self.codes))}. Set `rates` "
                "to a JSON map from each to its rate, `where` to keep only one, or `currency` to "
                "none to add the amounts as they are.",
                choice=self._one_token() if self._holds_tokens else self._all_rates(),
            )
        return 1.0

    def _all_rates(self) -> Choice:
        """A form to fill in, with 1 for each rate that is not known."""
        values = self._table.distinct(self._column, MOST_RATES)
        codes = {_code(value or NATIVE) for value in values if value or self._holds_tokens}
        form = dict.fromkeys(sorted(codes), 1) | self._rates
        return Choice("rates", [json.dumps(form, ensure_ascii=False)])

    def _one_token(self) -> Choice:
        name, where = self._table.option(self._column), self._mapping.where or {}
        tokens = self._table.distinct(self._column, MOST_RATES)
        likely = [token for token in tokens if _code(token or NATIVE) in self.codes][:20]
        return Choice("where", [json.dumps(where | {name: [token]}) for token in likely])


def _code(value: str) -> str:
    code = value.strip().upper()
    return code.lower() if code.startswith("0X") else code
