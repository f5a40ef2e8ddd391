"""Which column of an edge list is which."""

from dataclasses import dataclass

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.assets import find_asset
from oddnodes.ingest.columns.positions import find_by_position
from oddnodes.ingest.columns.search import Columns, Search
from oddnodes.ingest.columns.statements import Statement, find_amount_pair, find_statement
from oddnodes.ingest.columns.time_column import find_time
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Choice, listed, quoted
from oddnodes.ingest.table import MOST_ID_PARTS, Table, as_text
from oddnodes.ingest.values.numbers import holds_numbers
from oddnodes.ingest.values.times import holds_dates

# The fields that name columns, and how many each may join.
_MOST_COLUMNS = {
    "source": MOST_ID_PARTS, "target": MOST_ID_PARTS, "weight": MOST_ID_PARTS, "debit": 1,
    "credit": 1, "count": 1, "time": 2, "currency": 1, "edge_label": 1,
    "transfer_id": MOST_ID_PARTS, "time_zone": 1,
}  # fmt: skip


@dataclass(frozen=True)
class EdgeColumns:
    roles: Columns  # a role that no column has is empty
    attributes: list[int]
    conditions: dict[int, list[str]]  # the values that `where` keeps
    ignored: list[int]
    statement: Statement
    account: str | None  # the source of every row, where no column holds it


def find_edge_columns(table: Table, mapping: Mapping) -> EdgeColumns:
    search = Search(table, mapping)
    found = search.found
    for role, most in _MOST_COLUMNS.items():
        wanted = getattr(mapping, role)
        if wanted and (columns := search.look_up(role, wanted, most)) is not None:
            found[role] = columns
    account = _own_account(search)
    if table.has_header:
        _find_by_name(search)
    else:
        find_by_position(search)
    _check_ends(search, account)
    statement = find_statement(search, account)
    conditions = _find_conditions(search)
    attributes = _find_attributes(search)
    statuses = [column for column in search.named(names.STATUS) if column not in conditions]
    found["status"] = [] if mapping.where == {} else _usable(table, statuses)
    ignored = [c for c in search.unused() if c not in conditions and c not in attributes]
    _check_spare_numbers(search, ignored)
    table.require(table.others([*ignored]))
    roles = {role: found.get(role, []) for role in (*_MOST_COLUMNS, "direction", "status")}
    return EdgeColumns(roles, attributes, conditions, ignored, statement, account)


def _own_account(search: Search) -> str | None:
    mapping = search.mapping
    if mapping.account is None or (
        mapping.is_inherited("account") and search.named(names.SOURCE | names.OWN_ACCOUNT)
    ):
        return None
    if mapping.is_inherited("account"):  # the statements of two accounts look alike
        raise search.table.source.error(
            "no column says whose statement this is. Set `account` to its id; the base graph's "
            f"last was {quoted(mapping.account)}.",
            choice=Choice("account", [mapping.account]),
        )
    if search.found.setdefault("source", []):
        raise search.table.source.error("set either `account` or `source`, and not both.")
    return mapping.account.strip()


def _find_by_name(search: Search) -> None:
    table, found = search.table, search.found
    _find_end(search, "source", names.SOURCE_BANK, names.SOURCE_TIERS)
    _find_end(search, "target", names.TARGET_BANK, names.TARGET_TIERS)
    find_amount_pair(search)
    # `Amount Currency` holds codes, and `Amount in currency` numbers.
    amounts = search.named(names.AMOUNT, names.AMOUNT_WORDS) or search.named(names.OTHER_AMOUNT)
    codes = [
        column
        for column in search.named(parts=names.CURRENCY_WORDS)
        if "rate" not in search.words(column)
        and not (column in amounts and holds_numbers(search.cells(column)))
    ]
    amounts = [column for column in amounts if column not in codes]
    whole = [column for column in amounts if not search.words(column) & names.CHARGE_WORDS]
    search.settle("weight", whole or amounts)
    money = [*found["weight"], *found.get("debit", []), *found.get("credit", [])]
    if money and "currency" not in found:
        # `Foreign currency` is that of `Foreign amount`, and not of the amount that was booked.
        others = [search.words(column) for column in amounts if column not in money]
        foreign = names.FOREIGN_WORDS.intersection(set().union(*others))
        foreign = foreign.difference(*map(search.words, money))
        codes = [column for column in codes if not search.words(column) & foreign]
        search.settle("currency", codes or find_asset(search, money))
    search.settle("count", search.named(names.COUNT))
    find_time(search)
    zones = _usable(table, search.named(names.TIME_ZONE)) if found["time"] else []
    offsets = [column for column in zones if "offset" in search.words(column)]
    found.setdefault("time_zone", (offsets or zones)[:1])
    ids = [column for keys in names.TRANSFER_ID_TIERS for column in search.named(keys)][:1]
    legs = search.named(names.LEG)[:1] if ids else []
    found.setdefault("transfer_id", _usable(table, ids + legs))


def _find_end(
    search: Search, role: str, bank_keys: frozenset[str], tiers: tuple[frozenset[str], ...]
) -> None:
    table, banks = search.table, search.named(bank_keys)
    if role not in search.found and banks:
        accounts = search.named(tiers[0])
        beside = accounts[0] if accounts else min(banks[0] + 1, len(table.columns) - 1)
        joined = "+".join(table.labels([banks[0], beside]))
        problem = f"one account number may exist at two banks; {quoted(joined)} keeps them apart"
        raise search.ask(problem, role, [], table.option(banks[0], beside), table.option(beside))
    accounts = next(filter(None, map(search.named, tiers)), [])
    is_own = bool(accounts) and search.is_named(accounts[0], names.OWN_ACCOUNT)
    if is_own and not search.named(names.COUNTERPARTY) and "target" not in search.found:
        accounts = []  # without a counterparty, `Account` may be either end
    # A name beside an id describes the same party.
    ids = [column for column in accounts if "name" not in search.words(column)]
    search.settle(role, ids or accounts)


def _check_ends(search: Search, account: str | None) -> None:
    for role in ("target",) if account else ("source", "target"):
        if not search.found.get(role):
            problem = f"no column is known to hold each edge's {role}"
            if role == "source" and search.found.get("target"):
                problem += " (for the statement of one account, set `account` to its id instead)"
            raise search.ask(problem, role, _likely_ends(search, role))
    if search.found["source"] == search.found["target"]:
        raise search.table.choice_error("`source` and `target` are the same column", "target")


def _likely_ends(search: Search, role: str) -> list[int]:
    """Columns that could hold accounts, first those whose name says so."""
    telling = names.END_WORDS[role]
    columns = []
    for column in search.unused()[:50]:
        text = as_text(search.cells(column)).drop_nulls()
        is_value = holds_dates(text) or text.str.contains(r"^\W*[0-9.,]*[.,][0-9]+$").any()
        if len(text) and not is_value and not search.is_named(column, names.ATTRIBUTE):
            columns.append(column)
    source = search.found.get("source") or [-1]
    return sorted(
        sorted(columns, key=lambda column: column < source[0]),
        key=lambda c: (not search.words(c) & telling, not search.words(c) & names.PARTY_WORDS),
    )[:10]


def _find_conditions(search: Search) -> dict[int, list[str]]:
    return {
        column: values
        for name, values in (search.mapping.where or {}).items()
        for column in search.look_up("where", name) or []
    }


def _find_attributes(search: Search) -> list[int]:
    table, wanted = search.table, search.mapping.attributes
    if wanted is None:
        free = search.unused() + search.found.get("currency", [])
        return _usable(table, [column for column in table.named(names.ATTRIBUTE) if column in free])
    columns = [
        column
        for name in filter(str.strip, wanted.split(","))
        for column in search.look_up("attributes", name) or []
    ]
    if set(columns) & set(search.found.get("edge_label", [])):
        raise table.choice_error("a transfer's flag cannot also describe it", "attributes")
    return list(dict.fromkeys(columns))


def _usable(table: Table, columns: list[int]) -> list[int]:
    """A column that nobody asked for is no reason to refuse a file."""
    return [column for column in columns if column not in table.unusable]


def _check_spare_numbers(search: Search, ignored: list[int]) -> None:
    table, found = search.table, search.found
    if search.mapping.weight or any(map(found.get, ("weight", "count", "debit", "credit"))):
        return
    spare = [
        column
        for column in ignored
        if holds_numbers(search.cells(column))
        and not (column == 0 and table.has_header and names.is_row_index(table.columns[0]))
    ]
    if spare:
        problem = f"no column is named as an amount, but {listed(table.labels(spare))} could be"
        likely = sorted(spare, key=lambda column: not search.words(column) & names.MONEY_WORDS)
        raise search.ask(f"{problem} one (`weight=none` says not)", "weight", likely[:20], "none")
