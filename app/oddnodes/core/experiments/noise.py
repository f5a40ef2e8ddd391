"""The ordinary change between two periods, against which planted schemes must stand out."""

import numpy as np

from oddnodes.core.experiments.draft import Draft
from oddnodes.core.experiments.options import NoiseOptions
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array


def add_noise(draft: Draft, options: NoiseOptions) -> Graph:
    """Alter the draft, and return the earlier snapshot: the base, less the accounts yet to open."""
    base, rng = draft.base, draft.rng
    turning = rng.choice(base.node_count, round(options.turnover * base.node_count), replace=False)
    opening, closing = np.array_split(turning, 2)
    draft.open[closing] = False
    draft.remove(_pairs_of(base, closing))
    draft.scale *= rng.lognormal(0, options.sigma, base.pair_count)

    # A replaced edge's ends come from two other edges, so busy accounts stay busy.
    live = np.flatnonzero(draft.original)
    source, target = draft.source[live], draft.target[live]
    draft.move(
        rng.choice(live, round(options.churn * len(live)), replace=False),
        lambda pairs: (rng.choice(source, len(pairs)), rng.choice(target, len(pairs))),
    )
    if not len(opening):
        return base
    unborn = _pairs_of(base, opening)
    draft.original[unborn] = False
    earlier = Draft(base, rng)
    earlier.remove(unborn)
    return earlier.finish()[0]


def _pairs_of(graph: Graph, nodes: Array) -> Array:
    chosen = np.zeros(graph.node_count, bool)
    chosen[nodes] = True
    return np.flatnonzero(chosen[graph.source] | chosen[graph.target])
