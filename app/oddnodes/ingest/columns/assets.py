"""The column that says which token or asset an amount counts."""

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.table import as_text

# A contract's address or a symbol. A card's or a session's token looks like neither.
_CONTRACT_OR_SYMBOL = (
    r"^(0x[0-9a-fA-F]{2,64}|[1-9A-HJ-NP-Za-km-z]{32,44}|[\pL$][\pL$. ]{0,11}[0-9]?)$"
)


def find_asset(search: Search, amounts: list[int]) -> list[int]:
    if any(search.words(column) & names.FIAT_WORDS for column in amounts):
        return []  # `amount_usd` is in one currency, whatever was sent
    columns = [
        column
        for keys in names.ASSET_TIERS
        for column in search.named(keys)
        if _holds_assets(search, column)
    ]
    # Anyone can give a token a known symbol, so the address decides unless `rates` uses symbols.
    rated = {code.strip().upper() for code in search.mapping.rates or {}}
    has_rates = [
        column
        for column in columns
        if rated.intersection(as_text(search.cells(column)).str.to_uppercase())
    ]
    return (has_rates or columns)[:1]


def _holds_assets(search: Search, column: int) -> bool:
    values = as_text(search.cells(column))
    if "contract" in names.key(search.table.columns[column]):
        # Among plain transactions it is the new contract, in the rows that have no receiver.
        has_target = all(search.cells(end).is_not_null().all() for end in search.found["target"])
        if search.named(names.PLAIN_TRANSACTION) or (not has_target and values.has_nulls()):
            return False
    elif names.key(search.table.columns[column]) != "token":
        return True
    return values.str.contains(_CONTRACT_OR_SYMBOL).sum() > values.count() / 2
