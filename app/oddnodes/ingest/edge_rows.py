"""The transfers of one upload, as columns."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.graph.netting import by_pair
from oddnodes.core.graph.tables import own_ids
from oddnodes.core.graph.transfers import NO_NODE, Category, TransferIds
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array, Floats, Nodes
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.report import PAYMENT_MESSAGES, EdgesRead

# Two banks may book one payment a weekend and its holidays apart. Weekly payments stay apart.
LONGEST_CLEARING = 5 * 86400
_CONTENT = ("source", "target", "amount", "count", "time")
_UETR = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"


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
    ids: TransferIds | None
    ids_are_named: bool  # by `transfer_id`, and not merely found
    mapping: Mapping  # with what the file has settled, for later files to inherit
    read: EdgesRead

    def why_empty(self) -> str:
        if self.read.failed_rows:
            return "every row failed or is pending. Set `where` to none to keep them all."
        is_message = self.read.format in PAYMENT_MESSAGES
        return f"the file has no {'entries' if is_message else 'rows of data'}."


def turn_credits(edges: Edges, is_credit: Array, workspace: Workspace) -> None:
    """Make a statement's rows point the way that the money went, each transfer once.

    A payment between two accounts of the file is a debit of one and a credit of the other.
    """
    size, own, other = len(is_credit), edges.source, edges.target
    edges.source = workspace.computed(size, lambda at: np.where(is_credit[at], other[at], own[at]))
    edges.target = workspace.computed(size, lambda at: np.where(is_credit[at], own[at], other[at]))
    names = [name for name in _CONTENT if getattr(edges, name) is not None]
    columns = [
        workspace.numbers(0, size, np.uint32),
        is_credit,
        *(getattr(edges, n) for n in names),
    ]
    is_kept = workspace.ones(size, bool)
    groups = by_pair(edges.source, edges.target, True, workspace)
    for credits, debits in groups.map(partial(_mirrored_credits, names, edges.time_unit), *columns):
        if edges.flags is not None:
            edges.flags[debits] = np.maximum(edges.flags[debits], edges.flags[credits])
        is_kept[credits] = False
    if edges.read.format in PAYMENT_MESSAGES and edges.ids is not None and size:
        is_kept[_reported_again(edges, own_ids(edges.ids), is_kept)] = False
    if is_kept.all():
        return
    for name in (*_CONTENT, "flags"):
        if (column := getattr(edges, name)) is not None:
            setattr(edges, name, workspace.chosen(column, is_kept))
    edges.attributes = tuple(
        replace(one, codes=workspace.chosen(one.codes, is_kept)) for one in edges.attributes
    )
    edges.ids = edges.ids and edges.ids.own(is_kept, workspace)


def _reported_again(edges: Edges, ids: pl.Series, is_kept: Array) -> Array:
    """A credit transfer and its entry in a statement share a UETR, but not their times."""
    content = {"id": ids, "source": edges.source, "target": edges.target, "amount": edges.amount}
    rows = pl.DataFrame(content).with_row_index("row").filter(is_kept)
    rows = rows.filter(pl.col("id").str.contains(_UETR))
    return rows.filter(~pl.struct(*content).is_first_distinct())["row"].to_numpy()


def _mirrored_credits(
    names: list[str], time_unit: TimeUnit | None, numbers: Array, is_credit: Array, *columns: Array
) -> tuple[Array, Array]:
    """The credits that repeat a debit in their ends and amount at about its time, and those."""
    content, keys = dict(zip(names, columns, strict=True)), list(names)
    rows = pl.DataFrame(content | {"row": numbers})
    has_both_ends = np.minimum(content["source"], content["target"]) != NO_NODE
    debits, credits = (
        rows.filter(side & has_both_ends).with_columns(turn=pl.int_range(pl.len()).over(keys))
        for side in (~is_credit, is_credit)
    )
    pairs = credits.join(debits, on=[*keys, "turn"], suffix=" of debit")
    pairs = pairs.select("row", "row of debit")
    if time_unit == "seconds" and "amount" in names:
        keys.remove("time")
        credits, debits = (side.filter(pl.col("time").is_finite()) for side in (credits, debits))
        lone_credits = credits.join(pairs, on="row", how="anti")
        lone_debits = debits.join(pairs, left_on="row", right_on="row of debit", how="anti")
        # A daily payment's credit may fall on the next one's debit, so all alike are paired anew.
        unsettled = lone_credits.join(lone_debits, on=keys, how="semi")
        credits, debits = (side.join(unsettled, on=keys, how="semi") for side in (credits, debits))
        late = pl.DataFrame(_paired_in_turn(credits, debits, keys), pairs.schema, orient="row")
        pairs = pl.concat([pairs.join(credits, on="row", how="anti"), late])
    return pairs["row"].to_numpy(), pairs["row of debit"].to_numpy()


def _paired_in_turn(
    credits: pl.DataFrame, debits: pl.DataFrame, keys: list[str]
) -> list[tuple[int, int]]:
    """Each credit with the earliest free debit that is like it, and near enough in time."""
    credits, debits = (
        side.sort("time", "row").group_by(keys).agg("time", "row") for side in (credits, debits)
    )
    groups = credits.join(debits, on=keys).drop(keys)
    pairs = []
    for credit_times, credit_rows, debit_times, debit_rows in groups.iter_rows():
        free = 0
        for time, row in zip(credit_times, credit_rows, strict=True):
            free = bisect_left(debit_times, time - LONGEST_CLEARING, free)
            if free < len(debit_times) and debit_times[free] <= time + LONGEST_CLEARING:
                pairs.append((row, debit_rows[free]))
                free += 1
    return pairs
