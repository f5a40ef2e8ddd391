"""The twelve centralities, each by the faster of igraph and NetworKit: EDGES.npz"""

import json
import sys
import warnings

import igraph
import networkit
import numpy as np
from clock import median_seconds
from networkit import centrality

warnings.simplefilter("ignore")
edges = np.load(sys.argv[1])
source, target, weight = edges["source"], edges["target"], edges["weight"].tolist()
nodes = int(max(source.max(), target.max())) + 1
graph = igraph.Graph(nodes, np.column_stack([source, target]), directed=True)
ends = (source.astype(np.uint64), target.astype(np.uint64))
by_hops = networkit.GraphFromCoo(ends, nodes, directed=True)
reverse = networkit.graphtools.transpose(by_hops)
weighted = networkit.GraphFromCoo((edges["weight"], ends), nodes, weighted=True, directed=True)

ways = {
    "betweenness": [graph.betweenness, lambda: centrality.Betweenness(by_hops).run()],
    "closeness": [
        lambda: graph.closeness(mode="in"),
        lambda: centrality.Closeness(reverse, True, centrality.ClosenessVariant.GENERALIZED).run(),
    ],
    "eigenvector": [
        graph.eigenvector_centrality,
        lambda: centrality.EigenvectorCentrality(reverse).run(),
    ],
    "pagerank": [
        lambda: graph.pagerank(weights=weight),
        lambda: centrality.PageRank(weighted).run(),
    ],
    "hits_hubs": [lambda: graph.hub_score(weights=weight)],
    "hits_authorities": [lambda: graph.authority_score(weights=weight)],
    "degrees": [lambda: [graph.degree(mode=mode) for mode in ("all", "in", "out")]],
    "strengths": [lambda: [graph.strength(mode=m, weights=weight) for m in ("all", "in", "out")]],
}
print(json.dumps({name: min(map(median_seconds, each)) for name, each in ways.items()}))
