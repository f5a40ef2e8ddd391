"""Figures that describe a graph, and histograms to chart them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from oddnodes.core.algorithms.egonets import clustering
from oddnodes.core.algorithms.pagerank import pair_matrix
from oddnodes.core.algorithms.paths import path_sums
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Plain

BINS = 30
WIDE = 20  # values whose largest is this many times their median get logarithmic bins
PATH_WORK = 200_000_000  # sources times edges
FEWEST_SOURCES = 32


def graph_statistics(graph: Graph) -> Plain:
    """Every distinct pair is an edge. Density, clustering and paths leave self-loops out."""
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
    return {
        "nodes": nodes,
        "edges": graph.pair_count,
        "density": links / room if room else 0.0,
        **{name: _spread(column) for name, column in values.items()},
        "mean_clustering": float(clustering(graph).mean()) if graph.pair_count else 0.0,
        **_paths(pair_matrix(graph, np.ones(graph.pair_count))),
        "histograms": {name: _histogram(column) for name, column in values.items()},
    }


def _spread(values: Floats) -> Plain:
    if not len(values):
        return dict.fromkeys(("min", "max", "mean", "sd"))
    largest = float(values.max())
    sd = float((values / largest).std()) * largest if largest else 0.0  # squares could overflow
    return {"min": float(values.min()), "max": largest, "mean": float(values.mean()), "sd": sd}


def _histogram(values: Floats) -> Plain:
    """Bin edges and counts. Logarithmic bins cannot hold 0, so those are counted in `zeros`."""
    positive = values[values > 0]
    logarithmic = bool(len(positive) and positive.max() > WIDE * np.median(positive))
    shown = positive if logarithmic else values
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 0)
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, BINS + 1)
    if values.dtype.kind == "i":
        edges = np.append(np.ceil(edges[:-1]), high + 1)
    edges = np.unique(edges) if high > low else np.array([low, high + max(1, high * 1e-9)])
    return {
        "log": logarithmic,
        "edges": edges.astype(np.float64).tolist(),
        "counts": np.histogram(shown, edges)[0].tolist(),
        "zeros": len(values) - len(shown),
    }


def _paths(matrix: csr_array) -> Plain:
    """Within the largest strong component. A sampled diameter is a lower bound."""
    count, component = connected_components(matrix, connection="strong")
    members = np.flatnonzero(component == np.bincount(component, minlength=1).argmax())
    figures = {"strong_components": int(count), "largest_strong_component": len(members)}
    if len(members) < 2:
        return figures | {"mean_shortest_path": None, "diameter": None, "sampled": False}
    inner = matrix[members][:, members]
    wanted = min(len(members), max(FEWEST_SOURCES, PATH_WORK // inner.nnz))
    sources = np.random.default_rng(0).choice(len(members), wanted, replace=False)
    sums = path_sums(inner, sources, betweenness=False)
    return figures | {
        "mean_shortest_path": float(sums.hops.sum() / sums.reached_by.sum()),
        "diameter": sums.longest,
        "sampled": wanted < len(members),
    }
