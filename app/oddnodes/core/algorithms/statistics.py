"""Figures that describe a graph, and histograms to chart them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from oddnodes.core.algorithms.egonets import clustering
from oddnodes.core.algorithms.pagerank import pair_matrix
from oddnodes.core.algorithms.paths import path_sums
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats

BINS = 30
WIDE = 20  # values whose largest is this many times their median get logarithmic bins
PATH_WORK = 200_000_000  # sources times edges
FEWEST_SOURCES = 32


@dataclass(frozen=True)
class Spread:
    min: float | None
    max: float | None
    mean: float | None
    sd: float | None


@dataclass(frozen=True)
class Histogram:
    """Logarithmic bins cannot hold 0, so those are counted in `zeros`."""

    log: bool
    edges: list[float]
    counts: list[int]
    zeros: int


@dataclass(frozen=True)
class GraphStatistics:
    """Paths lie within the largest strong component. A `sampled` diameter is a lower bound."""

    nodes: int
    edges: int
    density: float
    edge_weight: Spread
    degree: Spread
    indegree: Spread
    outdegree: Spread
    strength: Spread
    instrength: Spread
    outstrength: Spread
    mean_clustering: float
    strong_components: int
    largest_strong_component: int
    mean_shortest_path: float | None
    diameter: int | None
    sampled: bool
    histograms: dict[str, Histogram]


def graph_statistics(graph: Graph) -> GraphStatistics:
    """Every distinct pair is an edge. Density, clustering and paths leave self-loops out.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> ring = graph_statistics(toy_graph("ab bc ca"))
    >>> ring.density, ring.mean_shortest_path, ring.diameter
    (0.5, 1.5, 2)
    """
    nodes = graph.node_count
    links = int(np.count_nonzero(graph.source != graph.target))
    room = nodes * (nodes - 1) / (1 if graph.directed else 2)
    values: dict[str, Array] = {"edge_weight": graph.weight}
    for name, weights in (("degree", None), ("strength", graph.weight)):
        outgoing, incoming = (
            np.bincount(end, weights, nodes) for end in (graph.source, graph.target)
        )
        both = values[name] = outgoing + incoming
        values[f"in{name}"] = incoming if graph.directed else both
        values[f"out{name}"] = outgoing if graph.directed else both
    matrix = pair_matrix(graph, np.ones(graph.pair_count))
    count, component = connected_components(matrix, connection="strong")
    members = np.flatnonzero(component == np.bincount(component, minlength=1).argmax())
    mean_shortest_path, diameter, sampled = _paths(matrix[members][:, members])
    return GraphStatistics(
        nodes=nodes,
        edges=graph.pair_count,
        density=links / room if room else 0.0,
        **{name: _spread(column) for name, column in values.items()},
        mean_clustering=float(clustering(graph).mean()) if graph.pair_count else 0.0,
        strong_components=int(count),
        largest_strong_component=len(members),
        mean_shortest_path=mean_shortest_path,
        diameter=diameter,
        sampled=sampled,
        histograms={name: _histogram(column) for name, column in values.items()},
    )


def _spread(values: Floats) -> Spread:
    if not len(values):
        return Spread(None, None, None, None)
    largest = float(values.max())
    sd = float((values / largest).std()) * largest if largest else 0.0  # squares could overflow
    return Spread(float(values.min()), largest, float(values.mean()), sd)


def _histogram(values: Floats) -> Histogram:
    positive = values[values > 0]
    logarithmic = bool(len(positive) and positive.max() > WIDE * np.median(positive))
    shown = positive if logarithmic else values
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 0)
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, BINS + 1)
    if values.dtype.kind == "i":
        edges = np.append(np.ceil(edges[:-1]), high + 1)
    edges = np.unique(edges) if high > low else np.array([low, high + max(1, high * 1e-9)])
    counts, zeros = np.histogram(shown, edges)[0].tolist(), len(values) - len(shown)
    return Histogram(logarithmic, edges.astype(np.float64).tolist(), counts, zeros)


def _paths(component: csr_array) -> tuple[float | None, int | None, bool]:
    """The mean and the longest of the shortest paths, and whether their sources are a sample."""
    members = component.shape[0]
    if members < 2:
        return None, None, False
    wanted = min(members, max(FEWEST_SOURCES, PATH_WORK // component.nnz))
    sources = np.random.default_rng(0).choice(members, wanted, replace=False)
    sums = path_sums(component, sources, betweenness=False)
    return float(sums.hops.sum() / sums.reached_by.sum()), sums.longest, wanted < members
