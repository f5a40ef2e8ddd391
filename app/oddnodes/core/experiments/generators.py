"""Random directed graphs without self-loops or repeated edges."""

import numpy as np

from oddnodes.core.experiments.options import GeneratorOptions, Weights
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats

LOMAX_SHAPE = 1.5
DENSE = 4  # above one pair in this many, drawing with rejection would be slow


def generate(options: GeneratorOptions, rng: np.random.Generator) -> Graph:
    """Ids are the numbers from 0, padded with zeros."""
    nodes, heavy = options.nodes, options.kind == "heavy_tailed"
    sizes = 1 + rng.pareto(LOMAX_SHAPE, nodes) if heavy else np.ones(nodes)
    source, target = np.divmod(_distinct_pairs(sizes, options.edges, rng), nodes)
    weights = options.weights or Weights(distribution="lognormal" if heavy else "normal")
    digits = len(str(nodes - 1))
    ids = NodeIds.from_sorted(f"{node:0{digits}}" for node in range(nodes))
    return build_graph(ids, source, target, _draw_weights(weights, options.edges, rng))


def _distinct_pairs(sizes: Floats, count: int, rng: np.random.Generator) -> Array:
    """Pairs drawn without replacement, in proportion to the product of their ends' sizes."""
    nodes = len(sizes)
    if count * DENSE > nodes**2:
        wait = rng.exponential(size=(nodes, nodes)) / sizes / sizes[:, None]
        np.fill_diagonal(wait, np.inf)
        return np.argpartition(wait.ravel(), count - 1)[:count]
    found = np.empty(0, np.int64)
    while len(found) < count:
        draws = count - len(found) + count // 4 + 16
        source, target = (
            rng.permutation(
                np.repeat(np.arange(nodes), rng.multinomial(draws, sizes / sizes.sum()))
            )
            for _ in range(2)
        )
        found = np.append(found, (source * nodes + target)[source != target])
        found = found[np.sort(np.unique(found, return_index=True)[1])]
    return found[:count]


def _draw_weights(weights: Weights, count: int, rng: np.random.Generator) -> Floats:
    if weights.distribution == "lognormal":
        return rng.lognormal(weights.mean, weights.sd, count)
    if weights.distribution == "exponential":
        return rng.exponential(weights.mean, count)
    if weights.distribution == "uniform":
        return np.abs(weights.mean + weights.sd * np.sqrt(3) * rng.uniform(-1, 1, count))
    return np.abs(rng.normal(weights.mean, weights.sd, count))
