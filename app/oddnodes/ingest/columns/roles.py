"""Which column of an edge list is which."""

from contextlib import suppress

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.names import key, words
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import listed, quoted
from oddnodes.ingest.table import MOST_ID_PARTS, Table, as_text
from oddnodes.ingest.values.numbers import holds_numbers
from oddnodes.ingest.values.times import holds_dates

ROLES = ("source", "target", "weight", "count", "time", "currency", "edge_label", "transfer_id")
HEADER_KEYS = names.SOURCE.union(
    names.TARGET, names.SOURCE_BANK, names.TARGET_BANK, names.AMOUNT, names.COUNT, *names.TIME_TIERS
) | {"year"}
_MOST_COLUMNS = {
    "source": MOST_ID_PARTS,
    "target": MOST_ID_PARTS,
    "time": 2,
    "transfer_id": MOST_ID_PARTS,
}
_TIME_OF_DAY = r"^(1899-12-3[01] )?[0-9]{1,2}:[0-9]{2}"

Columns = dict[str, list[int]]


def find_edge_columns(table: Table, mapping: Mapping) -> Columns:
    """Each role's columns; none where the file has no such column."""
    found: Columns = {}
    for role in ROLES:
        if wanted := getattr(mapping, role):
            with suppress(*[InvalidInputError] * mapping.is_inherited(role)):
                found[role] = table.find(role, wanted, _MOST_COLUMNS.get(role, 1))
    if table.has_header:
        _find_by_name(table, found)
    else:
        _find_by_position(table, found)
    for role in ("source", "target"):
        if not found.get(role):
            raise table.choice_error(f"no column is known to hold each edge's {role}", role)
    if found["source"] == found["target"]:
        raise table.choice_error("`source` and `target` are the same column", "target")
    attributes = _find_attributes(table, mapping, found)
    if not found.get("weight") and not found.get("count") and mapping.weight is None:
        spare = [
            column
            for column in unused(table, found)
            if column not in attributes
            and holds_numbers(table.sample.to_series(column))
            and not (column == 0 and table.has_header and names.is_row_index(table.columns[0]))
        ]
        if spare:
            problem = f"no column is named as an amount, but {listed(table.labels(spare))} could be"
            raise table.choice_error(f"{problem} one (`weight=none` says not)", "weight")
    return {role: found.get(role, []) for role in ROLES} | {"attributes": attributes}


def _find_attributes(table: Table, mapping: Mapping, found: Columns) -> list[int]:
    flags = found.get("edge_label", [])
    if mapping.attributes is None:
        free = unused(table, found) + found.get("currency", [])
        return [column for column in table.named(names.ATTRIBUTE) if column in free]
    columns: list[int] = []
    for name in filter(str.strip, mapping.attributes.split(",")):
        with suppress(*[InvalidInputError] * mapping.is_inherited("attributes")):
            columns += table.find("attributes", name)
    if set(columns) & set(flags):
        raise table.choice_error("a transfer's flag cannot also describe it", "attributes")
    return list(dict.fromkeys(columns))


def unused(table: Table, found: Columns) -> list[int]:
    return table.others([column for columns in found.values() for column in columns])


def _find_by_position(table: Table, found: Columns) -> None:
    free = unused(table, found)
    for role, column in (("source", 0), ("target", 1), ("weight", 2), ("time", 3)):
        if role not in found and column in free:
            is_time = role == "weight" and holds_dates(table.sample.to_series(column))
            found.setdefault("time" if is_time else role, [column])


def _find_by_name(table: Table, found: Columns) -> None:
    _find_end(table, found, "source", names.SOURCE, names.SOURCE_BANK)
    _find_end(table, found, "target", names.TARGET, names.TARGET_BANK)
    # `Amount Currency` holds codes, and `Amount in currency` numbers.
    amounts = _named(table, found, names.AMOUNT, names.AMOUNT_WORDS)
    codes = [
        column
        for column in _named(table, found, parts=names.CURRENCY_WORDS)
        if "rate" not in words(table.columns[column])
        and not (column in amounts and holds_numbers(table.sample.to_series(column)))
    ]
    _settle(table, found, "weight", [column for column in amounts if column not in codes])
    _settle(table, found, "currency", codes if found["weight"] else [])
    _settle(table, found, "count", _named(table, found, names.COUNT))
    _find_time(table, found)
    ids = [column for keys in names.TRANSFER_ID_TIERS for column in _named(table, found, keys)]
    found.setdefault("transfer_id", ids[:1])


def _find_end(
    table: Table, found: Columns, role: str, keys: frozenset[str], bank_keys: frozenset[str]
) -> None:
    accounts, banks = _named(table, found, keys), _named(table, found, bank_keys)
    if role not in found and banks:
        beside = accounts[0] if accounts else min(banks[0] + 1, len(table.columns) - 1)
        joined = quoted("+".join(table.labels([banks[0], beside])))
        problem = f"one account number may exist at two banks; {joined} keeps them apart"
        raise table.choice_error(problem, role)
    # A name beside an id describes the same party.
    ids = [column for column in accounts if "name" not in words(table.columns[column])]
    _settle(table, found, role, ids or accounts)


def _find_time(table: Table, found: Columns) -> None:
    worded = _named(table, found, parts=names.TIME_WORDS)
    clocks = [column for column in worded if _holds_clock(table, column)]
    # `Booking time` may be the time, but not with numbers, as a `response_time` has.
    likely = [
        column
        for column in worded
        if "time" not in words(table.columns[column]) or holds_dates(table.sample[:, column])
    ]
    tiers = [_named(table, found, keys) for keys in names.TIME_TIERS]
    tiers += [likely, _named(table, found, names.PERIOD)]
    days = next(filter(None, ([c for c in tier if c not in clocks] for tier in tiers)), [])
    if len(days) == len(clocks) == 1 and "date" in words(table.columns[days[0]]):
        found.setdefault("time", days + clocks)
    _settle(table, found, "time", days or clocks)


def _named(
    table: Table,
    found: Columns,
    keys: frozenset[str] = frozenset(),
    parts: frozenset[str] = frozenset(),
) -> list[int]:
    """Unused columns with such a name, less a remark as in `Value (EUR)`, or with such a word."""
    return [
        column
        for column in unused(table, found)
        if key(table.columns[column].split("(")[0]) in keys or parts & words(table.columns[column])
    ]


def _settle(table: Table, found: Columns, role: str, candidates: list[int]) -> None:
    if role not in found and len(candidates) > 1:
        problem = f"{listed(table.labels(candidates))} could each be the {role}"
        raise table.choice_error(problem, role)
    found.setdefault(role, candidates)


def _holds_clock(table: Table, column: int) -> bool:
    return as_text(table.sample.to_series(column)).str.contains(_TIME_OF_DAY).any()
