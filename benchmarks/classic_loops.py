"""The `classic` recipe in plain NetworkX and scikit-learn: the oracle, and the peer in speed."""

import networkx as nx
import numpy as np
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB

from oddnodes.core.graph.index import Graph
from tests.graphs import row_ends


def as_networkx(graph: Graph) -> nx.MultiGraph:
    plain = nx.MultiGraph(list(zip(*(ends.tolist() for ends in row_ends(graph)), strict=True)))
    plain.add_nodes_from(range(graph.node_count))
    return plain


def classic_scores(
    plain: nx.MultiGraph, features: np.ndarray, labels: np.ndarray, train: np.ndarray
) -> dict[str, np.ndarray]:
    x = PCA(0.8).fit_transform(features)
    from_neighbours, from_component = np.ones_like(x), np.ones_like(x)
    for component in nx.connected_components(plain):
        members = x[list(component)]
        for node in component:
            degree = max(plain.degree(node), 1)
            from_neighbours[node] += sum(x[node] - x[other] for other in plain[node]) / degree
            from_component[node] += (x[node] - members).sum(axis=0) / degree
    views = {
        "gloda": x,
        "dnoda": np.hstack([x, from_neighbours]),
        "cna": np.hstack([x, from_component]),
    }
    scores = {
        name: GaussianNB().fit(view[train], labels[train]).predict_proba(view)[:, 1]
        for name, view in views.items()
    }
    merged = list(scores.values())
    return scores | {"hybrid mean": np.mean(merged, axis=0), "hybrid max": np.max(merged, axis=0)}
