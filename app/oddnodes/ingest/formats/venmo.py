"""Venmo's statements, in which `From` is who started a payment, and not who paid."""

import polars as pl

from oddnodes.ingest.columns.names import key
from oddnodes.ingest.table import Table

_COLUMNS = ("from", "to", "amounttotal", "type", "fundingsource", "destination")


def straighten_venmo(table: Table) -> None:
    """Make such a table a plain list of transfers. Any other stays as it is."""
    keys = list(map(key, table.columns))
    if not set(keys).issuperset(_COLUMNS):
        return
    names = [str(keys.index(name)) for name in _COLUMNS]
    starter, other, amount, kind = (pl.col(name).cast(pl.String) for name in names[:4])
    is_charge, is_out = kind.eq_missing("Charge"), amount.str.contains(r"^\(|[-\u2212]")
    payer = pl.when(is_charge).then(other).otherwise(starter)
    payee = pl.when(is_charge).then(starter).otherwise(other)
    # Moves to and from the holder's bank name nobody. The holder pays whatever goes out.
    holders = table.sample.select(pl.when(is_out).then(payer).otherwise(payee)).to_series()
    holder = pl.lit(holders.drop_nulls().mode().min(), pl.String)
    names_nobody = starter.is_null() & other.is_null() & amount.is_not_null()
    cells = [
        pl.when(names_nobody & is_out).then(holder).otherwise(payer).alias(names[0]),
        pl.when(names_nobody & ~is_out).then(holder).otherwise(payee).alias(names[1]),
        amount.str.replace_all(r"[-+()\u2212] ?", "").alias(names[2]),
    ]
    table.change_blocks(lambda block: block.with_columns(cells))
    table.columns[keys.index("destination")] = "Funding Destination"  # it is no `target`
