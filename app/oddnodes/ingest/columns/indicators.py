"""Whether a column says which rows are credits."""

from typing import Literal

import polars as pl

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.table import as_text

# What the names of the ends say: who paid whom; an account and its counterparty; an account and
# something else; or nothing.
Ends = Literal["directed", "counterparty", "account", "unknown"]
_MOST_KINDS = 12  # a column with more values describes transfers, and does not sort them
_OTHER_TOPICS = frozenset({"channel", "country", "gender", "sex", "segment", "risk", "format"})


def side_words(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.to_lowercase().str.strip_suffix(".")


def tells_sides(search: Search, column: int, ends: Ends) -> Literal["yes", "perhaps", "no"]:
    is_named = search.is_named(column, names.INDICATOR)
    if search.words(column) & names.PRODUCT_WORDS or (ends == "directed" and not is_named):
        return "no"  # such as a debit or a credit card
    values = set(side_words(search.cells(column)).drop_nulls().unique())
    is_worded = values <= names.CREDIT_WORDS | names.DEBIT_WORDS
    has_credits = bool(values & names.CREDIT_WORDS)
    if ends == "directed":  # but `source` and `target` may be a statement's columns, renamed
        is_renamed = search.has_name("source", frozenset({"source"}))
        is_booked = is_worded and has_credits and "in" not in values
        return "perhaps" if is_renamed and is_booked else "no"
    is_spelt_out = min(map(len, values), default=0) > 1
    if is_worded and (is_named or is_spelt_out) and ends == "counterparty":
        return "yes"
    if is_named and values:
        return "yes" if is_worded else "perhaps"
    if is_worded and has_credits and (len(values) > 1 or ends != "unknown"):
        return "perhaps"
    if is_worded and values and ends == "counterparty":  # the credits may come further down
        return "perhaps"
    is_code = ends != "unknown" and len(values) <= _MOST_KINDS
    return "perhaps" if is_code and _credit_values(search, column) else "no"


def unknown_indicators(search: Search, ends: Ends) -> list[str]:
    """Values for `direction` from each column that splits a statement's rows in two."""
    has_balance = bool(search.named(parts=names.BALANCE_WORDS))
    if ends == "directed" or (ends == "unknown" and not has_balance):
        return []
    options = []
    for column in search.unused():
        values = as_text(search.cells(column)).drop_nulls().unique().sort()
        if len(values) != 2 or _is_about_something_else(search, column):
            continue
        is_flag = {value.lower() for value in values} <= names.YES | names.NO
        is_code = values.str.contains(r"^\w{1,2}$").all() and not is_flag
        is_word = values.str.contains(r"^\D+$").all() and not is_flag
        if (
            is_code
            or ((is_word or is_flag) and has_balance)
            or (is_word and ends == "counterparty")
        ):
            options += [f"{search.table.option(column)}={value}" for value in values]
    return options


def _is_about_something_else(search: Search, column: int) -> bool:
    topics = names.PRODUCT_WORDS | names.PARTY_WORDS | names.BANK_WORDS | names.CURRENCY_WORDS
    return (
        search.is_named(column, names.STATUS)
        or search.is_named(column, names.LABEL)
        or search.table.columns[column] in (search.mapping.where or {})
        or bool(search.words(column) & (topics | _OTHER_TOPICS))
    )


def _credit_values(search: Search, column: int) -> list[str]:
    """Those such as `ACH_CREDIT`, or `true` under `is_credit`."""
    values = as_text(search.cells(column)).drop_nulls().unique().sort()
    meaning_in = {word for word in names.CREDIT_WORDS if len(word) > 3}
    if search.words(column) & (meaning_in | names.DEBIT_WORDS) and len(values) <= 2:
        truth = names.YES if search.words(column) & meaning_in else names.NO
        return [value for value in values if value.lower() in truth]
    return [
        value
        for value in values
        if value.lower() in ("in", "cr") or meaning_in & names.words(value)
    ]


def as_direction(search: Search, column: int) -> str:
    option, credits = search.table.option(column), _credit_values(search, column)
    values = set(side_words(search.cells(column)).drop_nulls())
    is_worded = values <= names.CREDIT_WORDS | names.DEBIT_WORDS
    return option if is_worded or not credits else f"{option}={','.join(credits)}"
