"""Leave out the rows that `where` does not keep, and those that moved no money."""

import json
import re
from typing import Literal

import polars as pl

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.roles import EdgeColumns
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import Table, as_text
from oddnodes.ingest.tally import Tally

Outcome = Literal["moved", "failed", "unknown"]

_MOST_STATUSES = 200
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z _-]{2,}|[A-Z _-]{5,}|[A-Z][a-z]+( [A-Z][a-z]+)+")
_TRUTH = {"true": "1", "false": "0"}


class RowFilter:
    def __init__(self, table: Table, columns: EdgeColumns, mapping: Mapping, tally: Tally) -> None:
        self._table, self._mapping, self._tally = table, mapping, tally
        self._conditions = {
            column: _usual(pl.Series(values, dtype=pl.String)).implode()
            for column, values in columns.conditions.items()
        }
        self._statuses: dict[int, dict[str, Outcome]] = {c: {} for c in columns.roles["status"]}

    @property
    def learned(self) -> object:
        return self._statuses

    def keep(self, block: pl.DataFrame) -> pl.DataFrame:
        before = len(block)
        for column, kept in self._conditions.items():
            block = block.filter(_usual(as_text(block.to_series(column))).is_in(kept))
        self._tally.filtered_rows += before - len(block)
        before = len(block)
        for column, outcomes in self._statuses.items():
            is_free_text = len(outcomes) > _MOST_STATUSES
            if is_free_text and "failed" not in outcomes.values():
                continue
            cells = as_text(block.to_series(column))
            values = cells.unique(maintain_order=True).drop_nulls()
            if not is_free_text:
                first = values.head(_MOST_STATUSES + 1)
                outcomes |= {value: self._outcome(column, value) for value in first}
                self._check_understood(column, outcomes)
            if "failed" in outcomes.values():  # each failure may give a reason of its own
                failed = [value for value in values if self._outcome(column, value) == "failed"]
                block = block.filter(~cells.is_in(failed).fill_null(False))
        self._tally.failed_rows += before - len(block)
        return block

    def check_some_are_kept(self) -> None:
        """A value with a typing error would keep nothing."""
        if self._tally.filtered_rows and not self._mapping.is_inherited("where"):
            table = self._table
            held = (
                f"{quoted(table.label(column))} holds {listed(table.distinct(column, 21))}"
                for column in self._conditions
            )
            raise self._table.source.error(f"`where` keeps no row: {'; '.join(held)}.")

    def _outcome(self, column: int, value: str) -> Outcome:
        name = names.plain_key(self._table.columns[column])
        word = names.key(value.removesuffix(".0")) if value != "-1" else value
        if not word or value.lower() in names.MISSING:
            return "moved"
        is_yes, is_no = word in names.YES, word in names.NO or not word.strip("0")
        if name in names.FAILURE_FLAG:
            # A number that is no flag may be a measure, as a model's `error` is.
            if is_no or word in names.MOVED:
                return "moved"
            is_reason = any(map(str.isalpha, word.replace("e", "")))
            return "failed" if is_yes or is_reason else "unknown"
        if name in names.UNDONE_FLAG:
            return "unknown" if is_yes else "moved"
        if name in names.SUCCESS_FLAG and (is_yes or is_no):
            return "moved" if is_yes else "failed"
        if word in names.MOVED:
            return "moved"
        return "failed" if word.startswith(names.FAILED_STEMS) else "unknown"

    def _check_understood(self, column: int, outcomes: dict[str, Outcome]) -> None:
        """Ask about a status that tells rows apart in words that are not known."""
        unknown = sorted(value for value, outcome in outcomes.items() if outcome == "unknown")
        name = self._table.columns[column]
        if not unknown or not _may_hide_failures(names.plain_key(name), outcomes, unknown):
            return
        values = self._table.distinct(column, _MOST_STATUSES)
        standing = [value for value in values if self._outcome(column, value) != "failed"]
        moved = [value for value in standing if self._outcome(column, value) == "moved"]
        likeliest = [value for value in standing if value.lower() in names.YES] or standing[:1]
        first = moved if any(moved) or (moved and len(unknown) == 1) else likeliest + moved
        where, option = self._mapping.where or {}, self._table.option(column)
        likely = dict.fromkeys(json.dumps(where | {option: kept}) for kept in (first, standing))
        raise self._table.source.error(
            f"it is not plain whether money moved in the rows with {listed(unknown)} in "
            f"{quoted(name)}. Set `where` to the values to keep, or to none to keep every row.",
            choice=Choice("where", [*likely, *(() if where else ["none"])]),
        )


def _may_hide_failures(name: str, outcomes: dict[str, Outcome], unknown: list[str]) -> bool:
    if name in names.FAILURE_FLAG:
        return "code" in name or "failed" in outcomes.values()
    if name in names.UNDONE_FLAG:
        return True
    if any(names.key(value).startswith(names.DOUBTFUL_STEMS) for value in unknown):
        return True
    is_status = "statu" in name and len(outcomes) <= _MOST_STATUSES
    # `active` may well describe the account, and in a column called `state`, OK is Oklahoma.
    known = {value.lower() for value in outcomes if value not in unknown} - names.MISSING
    if any(is_status or len(value) > 2 for value in known - {"active"}):
        return True
    # Under a bare `status`, whole words of which none speaks of success or failure mean neither.
    are_words = all(_PLAIN_WORDS.fullmatch(value) for value in unknown)
    return is_status and len(unknown) > 1 and not (name == "status" and are_words)


def _usual(text: pl.Series) -> pl.Series:
    """One spelling for 1, 1.0 and TRUE, and for a blank and null."""
    plain = text.fill_null("").str.strip_chars().str.to_lowercase()
    return plain.str.replace(r"^([0-9]+)\.0+$", "$1").replace(_TRUTH)
