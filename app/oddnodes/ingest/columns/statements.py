"""Whether a table is an account statement, and how it tells money in from money out."""

from dataclasses import dataclass
from typing import Literal

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.source import listed
from oddnodes.ingest.table import as_text
from oddnodes.ingest.values.numbers import has_side, holds_numbers

# What the names of the ends say: who paid whom; an account and its counterparty; an account and
# something else; or nothing.
Ends = Literal["directed", "counterparty", "account", "unknown"]


@dataclass(frozen=True)
class Statement:
    """In a statement `source` is the account and `target` its counterparty, so credits turn."""

    ends: Ends
    way: Literal["indicator", "sign", "columns"] | None = None  # None for a plain edge list
    credit_values: frozenset[str] | None = None  # of an indicator with values of its own
    is_settled: bool = False  # by `direction`


def find_amount_pair(search: Search) -> None:
    """Two columns for money out and money in."""
    found = search.found
    if "debit" in found or "credit" in found or search.mapping.direction is not None:
        return
    given = found.get("weight", [])
    debits, credits = (
        [
            column
            for column in [*given, *search.unused()]
            if search.is_named(column, keys) and _may_hold_amounts(search, column)
        ]
        for keys in (names.DEBIT_COLUMN, names.CREDIT_COLUMN)
    )
    if not len(debits) == len(credits) == 1:
        return
    pair = debits + credits
    if _ends(search) == "directed":  # the ends already say which way the money went
        if not set(search.named(names.AMOUNT, names.AMOUNT_WORDS)).difference(pair):
            found.setdefault("weight", sorted(pair))
    elif len(set(given) & set(pair)) != 1 and found.get("weight") != []:
        found |= {"debit": debits, "credit": credits, "weight": sorted(set(given) - set(pair))}


def find_statement(search: Search, account: str | None) -> Statement:
    found, mapping = search.found, search.mapping
    if _has_name(search, "source", names.COUNTERPARTY) and _has_name(
        search, "target", names.OWN_ACCOUNT
    ):
        found["source"], found["target"] = found["target"], found["source"]
    ends = "account" if account and _ends(search) != "counterparty" else _ends(search)
    if found.get("debit") or found.get("credit"):
        for role in ("debit", "credit"):
            if role not in found:
                raise search.table.choice_error("`debit` and `credit` go together", role)
        return Statement(ends, "columns", is_settled=True)
    wanted = (mapping.direction or "").strip()
    # What was said of the base graph's statements does not turn a later edge list around.
    is_other_layout = mapping.is_inherited("direction") and not _has_inherited_ends(search, account)
    if wanted and not is_other_layout and (stated := _stated(search, wanted, ends)):
        return stated
    return _evident(search, ends)


def _stated(search: Search, wanted: str, ends: Ends) -> Statement | None:
    if wanted.lower() == "sign":
        if not search.found.get("weight"):
            raise search.table.choice_error("`direction=sign` needs amounts", "weight")
        return Statement(ends, "sign", is_settled=True)
    name, _, values = (wanted, "", "") if wanted in search.table.columns else wanted.partition("=")
    columns = search.look_up("direction", name)
    if columns is None:
        return None
    search.found["direction"] = columns
    credits = frozenset(value.strip().lower() for value in values.split(",")) if values else None
    return Statement(ends, "indicator" if columns else None, credits, is_settled=True)


def _evident(search: Search, ends: Ends) -> Statement:
    table, weights = search.table, search.found.get("weight", [])
    if any(has_side(search.cells(column)) for column in weights):
        if ends != "directed":
            return Statement(ends, "sign")
        raise search.ask("the amounts are marked as credits or debits", "direction", [], "sign")
    if ends == "directed":
        return Statement(ends)
    certain, doubtful = [], []
    for column in search.unused():
        values = set(as_text(search.cells(column)).drop_nulls().unique().str.to_lowercase())
        is_named = search.is_named(column, names.INDICATOR)
        is_worded = values <= names.CREDIT_WORDS | names.DEBIT_WORDS
        is_spelt_out = min(map(len, values), default=0) > 1
        has_credits = bool(values & names.CREDIT_WORDS)
        if search.words(column) & names.PRODUCT_WORDS:  # such as a debit or a credit card
            continue
        if is_worded and (
            (is_named and (values or ends == "counterparty"))
            or (ends == "counterparty" and is_spelt_out)
        ):
            certain.append(column)
        elif (
            (is_named and (values or ends == "counterparty"))
            or (is_worded and has_credits and (len(values) > 1 or ends != "unknown"))
            or (ends != "unknown" and any(len(value) > 2 for value in values & names.CREDIT_WORDS))
        ):
            doubtful.append(column)
    if len(certain) == 1:
        search.found["direction"] = certain
        return Statement(ends, "indicator")
    is_signed = any(as_text(search.cells(c)).str.contains(r"[-(\u2212]").any() for c in weights)
    if certain or doubtful:
        problem = (
            f"{listed(table.labels(certain or doubtful))} may say whether money came in or went "
            "out (`direction=none` says that it always went from `source` to `target`)"
        )
        likely = [*map(table.option, certain or doubtful)]
        sign = ["sign"] if is_signed and not certain else []
        raise table.choice_error(problem, "direction", [*sign, *likely, "none"])
    return Statement(ends)


def _ends(search: Search) -> Ends:
    if _has_name(
        search, "source", names.SOURCE_TIERS[0] | names.SOURCE_TIERS[1] | names.SOURCE_BANK
    ):
        return "directed"
    if _has_name(search, "target", names.COUNTERPARTY) or _has_name(
        search, "source", names.COUNTERPARTY
    ):
        return "counterparty"
    return "account" if _has_name(search, "source", names.OWN_ACCOUNT) else "unknown"


def _has_name(search: Search, role: str, keys: frozenset[str]) -> bool:
    return any(search.is_named(column, keys) for column in search.found.get(role, []))


def _has_inherited_ends(search: Search, account: str | None) -> bool:
    wanted = search.mapping.source
    return bool(account) or (wanted is not None and bool(search.look_up("source", wanted, 10)))


def _may_hold_amounts(search: Search, column: int) -> bool:
    return holds_numbers(search.cells(column)) is not False
