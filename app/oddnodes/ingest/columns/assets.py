"""The column that says which token or asset an amount counts."""

from oddnodes.ingest.columns import names
from oddnodes.ingest.columns.search import Search
from oddnodes.ingest.table import as_text

_ADDRESS = r"^(0x[0-9a-fA-F]{2,64}|[1-9A-HJ-NP-Za-km-z]{32,44})$"
_SECRET = r"^tok_|([0-9].*){3}"  # the token of a card or a session
_CARD_TOKEN = r"^tok_|^[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-"
_TICKER = r"^\S*\pL\S*$"


def find_asset(search: Search, amounts: list[int]) -> list[int]:
    if any(search.words(column) & names.FIAT_WORDS for column in amounts):
        return []  # `amount_usd` is in one currency, whatever was sent
    if any(as_text(search.cells(column)).str.contains(r"[$€£¥]").any() for column in amounts):
        return []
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
    name, half = names.plain_key(search.table.columns[column]), values.count() / 2
    holds_addresses = values.str.contains(_ADDRESS).sum() > half
    if name.startswith("contract"):
        # Among plain transactions it is the new contract, in the rows that have no receiver.
        lacks_target = any(search.cells(end).has_nulls() for end in search.found["target"])
        is_new = search.named(names.PLAIN_TRANSACTION) or (lacks_target and values.has_nulls())
        return holds_addresses and not is_new
    if name == "symbol":  # also a payment's reference number, or a gene beside a `weight`
        is_weight = search.has_name("weight", frozenset({"weight", "edgeweight"}))
        return values.str.contains(_TICKER).sum() > half and not is_weight
    if name == "tokenid":
        return values.str.contains(_CARD_TOKEN).sum() <= half
    if name == "token":
        return holds_addresses or values.str.contains(_SECRET).sum() <= half
    return holds_addresses or name != "mint"
