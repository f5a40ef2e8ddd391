"""Each egonet's edges by igraph and NetworKit, on a graph that is already built: EDGES.npy"""

import json
import sys

import igraph
import networkit
import numpy as np
from clock import median_seconds

source, target = np.load(sys.argv[1]).astype(np.uint64)  # each undirected edge once
nodes = int(max(source.max(), target.max())) + 1
degree = np.bincount(np.r_[source, target].astype(np.int64))
for_igraph = igraph.Graph(nodes, np.column_stack([source, target]).astype(np.int64))
for_networkit = networkit.GraphFromCoo((source, target), nodes)
totals = set()


def count(clustering: list[float]) -> None:
    totals.add(int((degree + np.rint(np.array(clustering) * degree * (degree - 1) / 2)).sum()))


def by_networkit(turbo: bool) -> None:
    count(networkit.centrality.LocalClusteringCoefficient(for_networkit, turbo).run().scores())


seconds = {
    "igraph": median_seconds(lambda: count(for_igraph.transitivity_local_undirected(mode="zero"))),
    "NetworKit": median_seconds(lambda: by_networkit(turbo=True)),
}
print(json.dumps({"seconds": seconds, "totals": list(totals)}))
