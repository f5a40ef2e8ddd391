"""Which column of an edge list is which."""

from app.ingest import names
from app.ingest.mapping import Mapping
from app.ingest.names import key, words
from app.ingest.numbers import holds_numbers
from app.ingest.source import listed, quoted
from app.ingest.table import MOST_ID_PARTS, Table, as_text
from app.ingest.times import holds_dates

ROLES = ("source", "target", "weight", "count", "time", "currency", "edge_label")
HEADER_KEYS = names.SOURCE.union(
    names.TARGET, names.SOURCE_BANK, names.TARGET_BANK, names.AMOUNT, names.COUNT, *names.TIME_TIERS
) | {"year"}
_MOST_COLUMNS = {"source": MOST_ID_PARTS, "target": MOST_ID_PARTS, "time": 2}
_TIME_OF_DAY = r"^(1899-12-3[01] )?[0-9]{1,2}:[0-9]{2}"

Columns = dict[str, list[int]]


def find_edge_columns(table: Table, mapping: Mapping) -> Columns:
    """Each role's columns; none where the file has no such column."""
    found = {
        role: table.find(role, wanted, _MOST_COLUMNS.get(role, 1))
        for role in ROLES
        if (wanted := getattr(mapping, role))
    }
    if table.has_header:
        _find_by_name(table, found)
    else:
        _find_by_position(table, found)
    for role in ("source", "target"):
        if not found.get(role):
            raise table.choice_error(f"no column is known to hold each edge's {role}", role)
    if found["source"] == found["target"]:
        raise table.choice_error("`source` and `target` are the same column", "target")
    if not found.get("weight") and not found.get("count") and mapping.weight is None:
        spare = [
            column
            for column in unused(table, found)
            if holds_numbers(table.sample.to_series(column))
            and not (column == 0 and table.has_header and names.is_row_index(table.columns[0]))
        ]
        if spare:
            problem = f"no column is named as an amount, but {listed(table.labels(spare))} could be"
            raise table.choice_error(f"{problem} one (`weight=none` says not)", "weight")
    return {role: found.get(role, []) for role in ROLES}


def unused(table: Table, found: Columns) -> list[int]:
    return table.others([column for columns in found.values() for column in columns])


def _find_by_position(table: Table, found: Columns) -> None:
    free = unused(table, found)
    for role, column in (("source", 0), ("target", 1), ("weight", 2), ("time", 3)):
        if role not in found and column in free:
            is_time = role == "weight" and holds_dates(table.sample.to_series(column))
            found.setdefault("time" if is_time else role, [column])


def _find_by_name(table: Table, found: Columns) -> None:
    def named(keys: frozenset[str], parts: frozenset[str] = frozenset()) -> list[int]:
        return [
            column
            for column in unused(table, found)
            if key(table.columns[column]) in keys or parts & words(table.columns[column])
        ]

    def settle(role: str, candidates: list[int]) -> None:
        if role not in found and len(candidates) > 1:
            raise table.choice_error(
                f"{listed(table.labels(candidates))} could each be the {role}", role
            )
        found.setdefault(role, candidates)

    for role, keys, bank_keys in (
        ("source", names.SOURCE, names.SOURCE_BANK),
        ("target", names.TARGET, names.TARGET_BANK),
    ):
        accounts, banks = named(keys), named(bank_keys)
        if role not in found and banks:
            beside = accounts[0] if accounts else min(banks[0] + 1, len(table.columns) - 1)
            joined = quoted("+".join(table.labels([banks[0], beside])))
            problem = f"one account number may exist at two banks; {joined} keeps them apart"
            raise table.choice_error(problem, role)
        # A name beside an id describes the same party.
        settle(role, [c for c in accounts if "name" not in words(table.columns[c])] or accounts)
    # `Amount Currency` holds codes, and `Amount in currency` numbers.
    currencies = named(frozenset(), names.CURRENCY_WORDS)
    amounts = named(names.AMOUNT, names.AMOUNT_WORDS) or _named_with_unit(table, found)
    codes = [c for c in currencies if c not in amounts or not holds_numbers(table.sample[:, c])]
    settle("weight", [column for column in amounts if column not in codes])
    settle(
        "currency", [c for c in codes if "rate" not in words(table.columns[c]) and found["weight"]]
    )
    settle("count", named(names.COUNT))
    tiers = (
        *map(named, names.TIME_TIERS),
        named(frozenset(), names.TIME_WORDS),
        named(names.PERIOD),
    )
    times = next(filter(None, tiers), [])
    clocks = [
        column for column in named(frozenset(), names.TIME_WORDS) if _holds_clock(table, column)
    ]
    days = [c for c in times if c not in clocks] or [c for c in tiers[2] if c not in clocks]
    if len(days) == len(clocks) == 1 and "date" in words(table.columns[days[0]]):
        found.setdefault("time", days + clocks)
    settle("time", days or times)


def _named_with_unit(table: Table, found: Columns) -> list[int]:
    """Such as `Value (EUR)`."""
    return [c for c in unused(table, found) if key(table.columns[c].split("(")[0]) in names.AMOUNT]


def _holds_clock(table: Table, column: int) -> bool:
    return as_text(table.sample.to_series(column)).str.contains(_TIME_OF_DAY).any()
