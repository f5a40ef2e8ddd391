"""Two snapshots to every ranking of their nodes."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from oddnodes.core.algorithms.paths import choose_pivots
from oddnodes.core.change.centralities import Centralities, for_each
from oddnodes.core.change.options import ComparisonOptions, Measure
from oddnodes.core.change.ranks import gate, merge, verdict
from oddnodes.core.change.results import Agreement
from oddnodes.core.change.signals.turnover import Activity
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Snapshot, changes_between, snapshot_of
from oddnodes.core.change.surprise import Surprise
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.joining import join_ids
from oddnodes.core.types import Array, Nodes, Progress, no_progress
from oddnodes.errors import InvalidInputError


class Contrast:
    """Everything here is indexed like `nodes`: those of either snapshot."""

    def __init__(
        self,
        snapshots: tuple[Snapshot, Snapshot],
        centralities: tuple[Centralities, Centralities],
        options: ComparisonOptions,
        volatility: Volatility,
        activity: Activity | None = None,
    ) -> None:
        self.centralities, self.options = centralities, options
        self.changes = changes_between(*snapshots)
        self.nodes = self.changes.nodes
        self.surprise = Surprise(self.changes, volatility, activity)
        self.defined = [name for name in options.chosen_measures if not self._undefined(name)]
        self.ranks = np.empty((len(self.defined), 2, len(self.nodes)), np.int32)
        for row, name in enumerate(self.defined):
            self.ranks[row] = [side.ranks(self.nodes, name) for side in centralities]

    @cached_property
    def measures(self) -> dict[str, Agreement]:
        found = for_each(
            lambda ranks: gate(ranks[0], ranks[1], self.options),
            list(self.ranks),
            len(self.changes.source),
        )
        gates = dict(zip(self.defined, found, strict=True))
        return {
            name: replace(
                gates.get(name) or verdict(None, None, self._undefined(name)),
                sampled=name in self.centralities[0].sampled,
            )
            for name in self.options.chosen_measures
        }

    @cached_property
    def scores(self) -> dict[str, Array]:
        """Surprise, the merges, and the size of the residual of each defined measure."""
        sizes = dict(zip(self.defined, np.abs(self.ranks[:, 0] - self.ranks[:, 1]), strict=True))
        used = (size for name, size in sizes.items() if self.measures[name].used)
        merges = merge(used, len(self.nodes), self.options.top_k)
        return dict([("surprise", self.surprise.score), *merges.items(), *sizes.items()])

    def _undefined(self, name: Measure) -> str | None:
        for which, side in zip(("earlier", "later"), self.centralities, strict=True):
            if name in side.undefined:
                return f"undefined: the {which} graph {side.undefined[name]}"
        return None


def contrast_graphs(
    before: Graph, after: Graph, options: ComparisonOptions, progress: Progress = no_progress
) -> tuple[Contrast, NodeIds, Nodes]:
    """Also gives the joined ids, and the place among them of each node of `after`."""
    if before.directed != after.directed:
        raise InvalidInputError(
            "One graph is directed and the other is not. Upload both with the same `directed`."
        )
    ids, *places = join_ids(before.ids, after.ids)
    earlier, later = (
        snapshot_of(graph, options.self_loops).renumbered(place, len(ids))
        for graph, place in zip((before, after), places, strict=True)
    )
    pivots = choose_pivots(len(ids), max(len(earlier.source), len(later.source)), options.seed)
    progress(0.05, "centralities of the earlier graph")
    first = Centralities(earlier, options.chosen_measures, pivots)
    progress(0.4, "centralities of the later graph")
    second = Centralities(later, options.chosen_measures, pivots)
    progress(0.75, "ranking the changes")
    volatility = Volatility(len(ids), after.pair_count)
    return Contrast((earlier, later), (first, second), options, volatility), ids, places[1]
