"""The transfers of one upload, as columns."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.transfers import NO_NODE, Category
from oddnodes.core.types import Array, Floats, Nodes
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.report import PAYMENT_MESSAGES, EdgesRead


@dataclass(eq=False)
class Edges:
    """One upload's transfers in the file's order. A column that it lacks is None."""

    source: Nodes  # numbers of the Numbering, or NO_NODE
    target: Nodes
    amount: Floats | None  # NaN for a blank; negative only under `negatives=net`
    count: Floats | None
    time: Floats | None  # NaN for a blank
    time_unit: TimeUnit | None
    flags: Array | None  # 1, 0 or UNLABELLED
    attributes: tuple[Category, ...]
    ids: pl.Series | None  # text, with null for a blank
    ids_are_named: bool  # by `transfer_id`, and not merely found
    mapping: Mapping  # with what the file has settled, for later files to inherit
    read: EdgesRead

    def why_empty(self) -> str:
        if self.read.failed_rows:
            return "every row failed or is pending. Set `where` to none to keep them all."
        is_message = self.read.format in PAYMENT_MESSAGES
        return f"the file has no {'entries' if is_message else 'rows of data'}."


def turn_credits(edges: Edges, is_credit: Array) -> None:
    """Make a statement's rows point the way that the money went, each transfer once.

    A payment between two accounts of the file is a debit of one and a credit of the other.
    """
    edges.source, edges.target = (
        np.where(is_credit, edges.target, edges.source),
        np.where(is_credit, edges.source, edges.target),
    )
    credits, debits = _mirrored_credits(edges, is_credit)
    if not len(credits):
        return
    if edges.flags is not None:
        edges.flags[debits] = np.maximum(edges.flags[debits], edges.flags[credits])
    is_kept = np.ones(len(is_credit), bool)
    is_kept[credits] = False
    for name in ("source", "target", "amount", "count", "time", "flags"):
        if (column := getattr(edges, name)) is not None:
            setattr(edges, name, column[is_kept])
    edges.attributes = tuple(replace(one, codes=one.codes[is_kept]) for one in edges.attributes)
    edges.ids = None if edges.ids is None else edges.ids.filter(is_kept)


def _mirrored_credits(edges: Edges, is_credit: Array) -> tuple[Array, Array]:
    """The credits that repeat a debit in their ends, amount and time, and those debits."""
    names = ("source", "target", "amount", "count", "time")
    content = {name: column for name in names if (column := getattr(edges, name)) is not None}
    keys = list(content)
    rows = pl.DataFrame(content).with_row_index("row")
    has_both_ends = np.minimum(edges.source, edges.target) != NO_NODE
    debits, credits = (
        rows.filter(side & has_both_ends).with_columns(turn=pl.int_range(pl.len()).over(keys))
        for side in (~is_credit, is_credit)
    )
    pairs = credits.join(debits, on=[*keys, "turn"], suffix=" of debit")
    return pairs["row"].to_numpy(), pairs["row of debit"].to_numpy()
