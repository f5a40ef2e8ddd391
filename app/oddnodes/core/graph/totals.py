"""A graph's totals, from its transfers or from its base's totals and the new transfers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from oddnodes.core.graph.collecting import collect_transfers, join_transfers
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.netting import by_pair, net_amounts, pair_keys
from oddnodes.core.graph.parts import Parts, Totals
from oddnodes.core.graph.runs import distinct
from oddnodes.core.graph.tables import from_table
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Nodes

MOST_LOOKED_UP = 2**23  # new transfers; the pairs of more would take too much memory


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
        pairs = index.pair_count
    else:
        pairs = len(distinct(pair_keys(source, target, directed)[_is_pair(transfers)]))
    weighted = transfers.has_weights()
    self_loops = len(distinct(source[source == target]))
    weight = float(amounts.sum(where=~np.isnan(amounts)))
    return Totals(len(transfers), pairs, self_loops, negative_pairs, weight, weighted)


def totals_in_partitions(
    transfers: Transfers, directed: bool, netted: bool, workspace: Workspace
) -> Totals:
    groups = by_pair(transfers.source, transfers.target, directed, workspace)
    columns = transfers.source, transfers.target, transfers.amount, transfers.count
    return sum(groups.map(partial(_totals_of_columns, directed, netted), *columns), Totals())


def totals_with(base: Parts, new: Transfers, netted: bool, workspace: Workspace = HERE) -> Totals:
    """Only the pairs of the new transfers can change, so only their earlier rows are kept."""
    header, old = base.header, base.header.totals
    earlier = collect_transfers(_of_the_same_pairs(base, new, netted), old.transfers, workspace)
    before = totals_in_partitions(earlier, header.directed, header.netted, workspace)
    bare = Transfers(new.source, new.target, new.amount, np.empty(0), new.count)
    both = join_transfers([earlier, bare], workspace)
    after = totals_in_partitions(both, header.directed, netted, workspace)
    return Totals(
        old.transfers + len(new),
        old.pairs + after.pairs - before.pairs,
        old.self_loops + after.self_loops - before.self_loops,
        old.negative_pairs + after.negative_pairs - before.negative_pairs,
        old.weight + (after.weight - before.weight),
        old.weighted or new.has_weights(),
    )


def _totals_of_columns(
    directed: bool, netted: bool, source: Nodes, target: Nodes, amount: Floats, count: Floats
) -> Totals:
    return totals_of(Transfers(source, target, amount, np.empty(0), count), directed, netted)


def _is_pair(transfers: Transfers) -> Array:
    return np.minimum(transfers.source, transfers.target) >= 0


def _of_the_same_pairs(base: Parts, new: Transfers, netted: bool) -> Iterator[Transfers]:
    """And maybe of others, which count the same before and after."""
    directed, source, target = base.header.directed, pl.col("source"), pl.col("target")
    columns = [source, target]
    if netted:  # else the earlier amounts would only be added and taken away again
        weights = pl.selectors.by_name("amount", "count", require_all=False)
        columns.append(pl.coalesce(weights, 1.0).alias("amount"))
    rows = pl.concat(part.scan().select(columns) for part in base.transfers)
    if len(new) <= MOST_LOOKED_UP:
        keys = pl.LazyFrame({"key": pair_keys(new.source, new.target, directed)[_is_pair(new)]})
        if not directed:
            source, target = pl.min_horizontal(source, target), pl.max_horizontal(source, target)
        rows = rows.with_columns(key=source.cast(pl.Int64) * 2**32 + target)
        rows = rows.join(keys, on="key", how="semi")
    return (from_table(batch.to_arrow()) for batch in rows.collect_batches(engine="streaming"))
