"""A graph's totals, from its transfers or from its base's totals and the new transfers."""

import numpy as np
import polars as pl

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.netting import net_amounts, pair_keys
from oddnodes.core.graph.parts import Parts, Totals
from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.tables import from_table
from oddnodes.core.graph.transfers import Transfers, join_transfers
from oddnodes.core.types import Array


def totals_of(
    transfers: Transfers, directed: bool, netted: bool, index: Graph | None = None
) -> Totals:
    """The index of the same transfers spares sorting them."""
    source, target, amounts = transfers.source, transfers.target, transfers.amounts()
    negative_pairs = 0
    if netted:
        is_pair, amounts = _is_pair(transfers), np.abs(amounts)
        keys = pair_keys(source[is_pair], target[is_pair], directed)
        amounts[is_pair], negative_pairs = net_amounts(keys, transfers.amounts()[is_pair])
    if index:
        pairs, weighted = index.pair_count, index.weighted
    else:
        pairs = len(distinct(pair_keys(source, target, directed)[_is_pair(transfers)]))
        weighted = not np.array_equal(amounts, transfers.counts())
    self_loops = len(distinct(source[source == target]))
    weight = float(amounts.sum(where=~np.isnan(amounts)))
    return Totals(len(transfers), pairs, self_loops, negative_pairs, weight, weighted)


def totals_with(base: Parts, new: Transfers, netted: bool) -> Totals:
    """Only the pairs of the new transfers can change, so only their earlier rows are kept."""
    header, earlier = base.header, _of_the_same_pairs(base, new, netted)
    old, before = header.totals, totals_of(earlier, header.directed, header.netted)
    bare = Transfers(new.source, new.target, new.amounts(), np.empty(0), np.empty(0))
    after = totals_of(join_transfers([earlier, bare]), header.directed, netted)
    return Totals(
        old.transfers + len(new),
        old.pairs + after.pairs - before.pairs,
        old.self_loops + after.self_loops - before.self_loops,
        old.negative_pairs + after.negative_pairs - before.negative_pairs,
        old.weight + (after.weight - before.weight),
        old.weighted or not np.array_equal(new.amounts(), new.counts()),
    )


def _is_pair(transfers: Transfers) -> Array:
    return np.minimum(transfers.source, transfers.target) >= 0


def _of_the_same_pairs(base: Parts, new: Transfers, netted: bool) -> Transfers:
    directed = base.header.directed
    keys = pl.LazyFrame({"key": pair_keys(new.source, new.target, directed)[_is_pair(new)]})
    source, target = pl.col("source"), pl.col("target")
    columns = [source, target]
    if netted:  # else the earlier amounts would only be added and taken away again
        weights = pl.selectors.by_name("amount", "count", require_all=False)
        columns.append(pl.coalesce(weights, 1.0).alias("amount"))
    if not directed:
        source, target = pl.min_horizontal(source, target), pl.max_horizontal(source, target)
    rows = pl.concat(part.scan().select(columns) for part in base.transfers)
    rows = rows.with_columns(key=source.cast(pl.Int64) * 2**32 + target)
    return from_table(rows.join(keys, on="key", how="semi").collect(engine="streaming").to_arrow())
