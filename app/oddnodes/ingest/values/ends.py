"""The two ends of each transfer. One may be blank, as with cash, a fee or a new contract."""

from typing import NamedTuple

import polars as pl

from oddnodes.ingest.columns.roles import EdgeColumns
from oddnodes.ingest.formats.iso20022_rows import AT_BANK
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.report import PAYMENT_MESSAGES
from oddnodes.ingest.source import Choice, quoted
from oddnodes.ingest.table import LINE, Table, as_text
from oddnodes.ingest.tally import Tally
from oddnodes.ingest.values.ids import NULL_WORDS, id_cells
from oddnodes.ingest.values.numbers import is_missing
from oddnodes.ingest.values.spreadsheet import unguard

EXPORT_HEADER = ["source", "target", "weight", "count"]
# Among ids that all have digits, these words are no ids. `NA` is Namibia, and stays one.
_BLANK_AMONG_CODES = ("null", "Null", "None", "none", "nan", "NaN", "N/A", "n/a", "-", "--")
_BALANCE = (
    r"(opening|closing|ending|beginning|starting|previous) balance|"
    r"(balance )?(brought|carried) forward|balance [bc]/f"
)
_TOTAL = (
    r"(?i)^\W*((grand|sub|net)\W?)?(totals?|totale|totaal|sum|summe|gesamt|"
    rf"{_BALANCE}|[0-9]+ rows?( \w+)?)"
    r"( (amount|debits?|credits?|for .*|of .*))?\W*$"
)
_NOT_A_TRANSFER = "Fill in the row's accounts, or remove it if it is a total or a note."


class Ends(NamedTuple):
    block: pl.DataFrame  # without the rows that hold no transfer
    source: pl.Series
    target: pl.Series


class EndReader:
    def __init__(self, table: Table, columns: EdgeColumns, mapping: Mapping, tally: Tally) -> None:
        self._table, self._account, roles = table, columns.account, columns.roles
        self._source, self._target = roles["source"], roles["target"]
        self._amounts = roles["weight"] + roles["debit"] + roles["credit"] + roles["count"]
        self._is_statement = columns.statement.way is not None
        self._is_export = table.columns == EXPORT_HEADER and table.about.separator == ","
        is_message = table.about.format in PAYMENT_MESSAGES
        self._unnamed = [
            end for end in ("source", "target") if is_message and not getattr(mapping, end)
        ]
        self._banks: dict[str, str] = {}  # each account number that is no IBAN, with its bank
        self._blanks = self._find_blank_words()
        self._float_columns = self._find_float_ids()
        self._tally = tally

    @property
    def learned(self) -> object:
        return self._banks

    def read(self, block: pl.DataFrame) -> Ends:
        if self._is_export:
            block = block.with_columns(unguard(pl.nth(end)).name.keep() for end in (0, 1))
        if self._float_columns:
            block = block.with_columns(pl.nth(self._float_columns).str.strip_suffix(".0"))
        if self._unnamed:
            self._check_banks(block)
        target = id_cells(self._table, block, self._target, self._blanks)
        if self._account is None:
            source = id_cells(self._table, block, self._source, self._blanks)
        else:
            source = pl.repeat(self._account, len(block), eager=True)
        is_balance = pl.repeat(False, len(block), eager=True)
        if self._is_statement:  # else all accounts would share the counterparty `Opening balance`
            is_balance = target.str.contains(rf"(?i)^({_BALANCE})$").fill_null(False)
            target = target.set(is_balance, None)
        if not source.has_nulls() and not target.has_nulls():
            return Ends(block, source, target)
        is_nameless = target.is_null() & (
            source.is_null() | is_balance | (self._account is not None)
        )
        has_amount = pl.repeat(False, len(block), eager=True)
        for column in self._amounts:
            has_amount |= ~is_missing(as_text(block.to_series(column)))
        wrong = source.is_null() & target.is_null() & has_amount
        self._table.refuse(block, self._target[-1], wrong, f"should be an id. {_NOT_A_TRANSFER}")
        is_kept = ~is_nameless | has_amount  # the others hold a balance or the small print
        self._refuse_totals_and_notes(block.filter(is_kept & (source.is_null() | target.is_null())))
        self._tally.empty_rows += len(block) - int(is_kept.sum())
        return Ends(block.filter(is_kept), source.filter(is_kept), target.filter(is_kept))

    def _refuse_totals_and_notes(self, one_ended: pl.DataFrame) -> None:
        for column in range(len(self._table.columns)):
            if (cells := one_ended.to_series(column)).dtype == pl.String:
                problem = f"seems to mark a total. {_NOT_A_TRANSFER}"
                self._table.refuse(one_ended, column, cells.str.contains(_TOTAL), problem)
        filled = one_ended.select(pl.sum_horizontal(pl.exclude(LINE).is_not_null())).to_series()
        for column in self._source + self._target if self._account is None else ():
            cells = as_text(one_ended.to_series(column))
            is_note = (filled == 1) & cells.is_not_null()
            if len(self._table.columns) == 2:  # there, a lone id is a whole row
                is_note &= cells.str.contains(r"\s.*\s|^#|:\s")
            problem = f"stands alone in its row. {_NOT_A_TRANSFER}"
            self._table.refuse(one_ended, column, is_note, problem)

    def _samples(self) -> list[pl.Series]:
        return [as_text(self._table.sample.to_series(c)) for c in self._source + self._target]

    def _find_blank_words(self) -> tuple[str, ...]:
        words = NULL_WORDS + _BLANK_AMONG_CODES
        ids = pl.concat(self._samples()).drop_nulls()
        others = ids.filter(~ids.is_in([*words, "NA"]))
        are_codes = others.n_unique() > 1 and others.str.contains("[0-9]").all()
        return words if are_codes else NULL_WORDS

    def _find_float_ids(self) -> list[int]:
        """pandas writes 7.0 for 7 in a column with a blank, unlike in the other end's."""
        ends = [ids.set(ids.is_in(self._blanks).fill_null(False), None) for ids in self._samples()]
        if not any(ids.count() and ids.str.contains("^[0-9]+$").all() for ids in ends):
            return []
        columns = []
        for column, ids in zip(self._source + self._target, ends, strict=True):
            if not ids.count() or not (is_float := ids.str.contains(r"^[0-9]+\.0$")).all():
                continue
            has_blank = any(block.to_series(column).has_nulls() for block in self._table.blocks())
            may_be_rounded = ids.str.len_bytes() > len("999999999999999.0")
            problem = "has a decimal point, unlike the other ids. Save the column as text."
            wrong = may_be_rounded if has_blank else is_float
            self._table.refuse(self._table.sample, column, wrong, problem)
            columns.append(column)
        return columns

    def _check_banks(self, block: pl.DataFrame) -> None:
        for pair in AT_BANK.items():
            plain, at_bank = (block.to_series(self._table.columns.index(name)) for name in pair)
            places = pl.DataFrame([plain, at_bank, block[LINE]]).filter(plain != at_bank)
            for number, spelling, line in places.iter_rows():
                if self._banks.setdefault(number, spelling) != spelling:
                    end = self._unnamed[0]
                    own = "account" if end == "source" else "counterparty"
                    raise self._table.error_at(
                        line,
                        f"{quoted(spelling)} and {quoted(self._banks[number])} are one number at "
                        f"two banks. Set `{end}` to `{AT_BANK[own]}` to keep them apart.",
                        Choice(end, [AT_BANK[own], own]),
                    )
