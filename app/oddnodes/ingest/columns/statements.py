"""Whether a table is an account statement, and how it tells money in from money out."""

from dataclasses import dataclass
from typing import Literal

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.indicators import Ends, as_direction, tells_sides, unknown_indicators
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import as_text
from oddnodes.ingest.values.numbers import holds_numbers, marked_sides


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
    if found.get("debit") or found.get("credit"):
        found.setdefault("weight", [])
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
        if "weight" in found or set(search.named(names.AMOUNT, names.AMOUNT_WORDS)) - set(pair):
            return
        if search.has_name("source", frozenset({"source"})) and "debit" in search.words(debits[0]):
            added = quoted(search.table.option(*pair))
            problem = f"this may be a statement (if not, `weight` {added} adds the two columns)"
            raise search.ask(problem, "debit", debits)
        found["weight"] = sorted(pair)
    elif len(set(given) & set(pair)) != 1 and found.get("weight") != []:
        found |= {"debit": debits, "credit": credits, "weight": sorted(set(given) - set(pair))}


def find_statement(search: Search, account: str | None) -> Statement:
    found, mapping = search.found, search.mapping
    if search.has_name("source", names.COUNTERPARTY) and search.has_name(
        "target", names.OWN_ACCOUNT
    ):
        found["source"], found["target"] = found["target"], found["source"]
    ends = "account" if account and _ends(search) != "counterparty" else _ends(search)
    if found.get("debit") or found.get("credit"):
        for role, keys in (("debit", names.DEBIT_COLUMN), ("credit", names.CREDIT_COLUMN)):
            if role not in found:
                raise search.ask("`debit` and `credit` go together", role, search.named(keys))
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
    credits = (
        frozenset(value.strip().lower().removesuffix(".") for value in values.split(","))
        if values
        else None
    )
    return Statement(ends, "indicator" if columns else None, credits, is_settled=True)


def _evident(search: Search, ends: Ends) -> Statement:
    table, weights = search.table, search.found.get("weight", [])
    sides = {side for column in weights for side in marked_sides(search.cells(column))}
    if sides and ends != "directed":
        return Statement(ends, "sign")
    if len(sides) > 1:
        raise search.ask("the amounts are marked as credits or debits", "direction", [], "sign")
    verdicts = {column: tells_sides(search, column, ends) for column in search.unused()}
    certain, doubtful = ([c for c in verdicts if verdicts[c] == v] for v in ("yes", "perhaps"))
    if len(certain) == 1:
        search.found["direction"] = certain
        return Statement(ends, "indicator")
    is_signed = any(as_text(search.cells(c)).str.contains(r"[-(\u2212]").any() for c in weights)
    likely = [as_direction(search, column) for column in certain or doubtful]
    if likely:
        problem = f"{listed(table.labels(certain or doubtful))} may say"
    elif is_signed or not len(table.sample):
        return Statement(ends)
    elif options := unknown_indicators(search, ends):
        raise table.source.error(
            "a column with two values may say whether money came in or went out. Set `direction` "
            f"to it and the value that means in, as in {quoted(options[0])}, or to none if money "
            "always went from `source` to `target`.",
            choice=Choice("direction", [*options, "none"], is_ranked=False),
        )
    elif ends == "counterparty" and (
        not search.mapping.target or search.named(parts=names.BALANCE_WORDS)
    ):
        problem = "no column is known to say"
    else:
        return Statement(ends)
    problem += (
        " whether money came in or went out (`direction=none` says that it always went from "
        "`source` to `target`)"
    )
    sign = ["sign"] if is_signed and not certain else []
    raise table.choice_error(problem, "direction", [*sign, *likely, "none"])


def _ends(search: Search) -> Ends:
    if search.has_name("source", names.SOURCE_TIERS[0] | names.SOURCE_TIERS[1] | names.SOURCE_BANK):
        return "directed"
    if search.has_name("target", names.COUNTERPARTY) or search.has_name(
        "source", names.COUNTERPARTY
    ):
        return "counterparty"
    return "account" if search.has_name("source", names.OWN_ACCOUNT) else "unknown"


def _has_inherited_ends(search: Search, account: str | None) -> bool:
    wanted = search.mapping.source
    return bool(account) or (wanted is not None and bool(search.look_up("source", wanted, 10)))


def _may_hold_amounts(search: Search, column: int) -> bool:
    return holds_numbers(search.cells(column)) is not False
