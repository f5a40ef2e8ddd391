"""A graph's report: how its files were read, its statistics and its distributions."""

from typing import TYPE_CHECKING

import numpy as np

from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import THIRD_WIDTH, Plot
from oddnodes.reports.links import Links
from oddnodes.reports.rendering import render
from oddnodes.service import graphs, pages
from oddnodes.service.context import Service
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.resources import Resource

if TYPE_CHECKING:
    from oddnodes.core.algorithms.statistics import Histogram

# The title, what is measured, and what is counted.
DISTRIBUTIONS = {
    "degree": ("Degree", "Edges of a node", "Nodes"),
    "indegree": ("In-degree", "Payers of a node", "Nodes"),
    "outdegree": ("Out-degree", "Payees of a node", "Nodes"),
    "strength": ("Strength", "Sent and received", "Nodes"),
    "instrength": ("In-strength", "Total received", "Nodes"),
    "outstrength": ("Out-strength", "Total sent", "Nodes"),
    "edge_weight": ("Edge weight", "Total on an edge", "Edges"),
}


def graph_report(service: Service, graph: Resource) -> str:
    statistics = graphs.statistics(service, graph.id)
    return render(
        "graph",
        Links(graph.id),
        graph=pages.describe(service, Graph, graph.id),
        statistics=statistics,
        plots={name: _histogram(name, statistics.histograms[name]) for name in DISTRIBUTIONS},
    )


def _histogram(name: str, histogram: "Histogram") -> Plot:
    title, measured, counted = DISTRIBUTIONS[name]
    edges, counts = np.array(histogram.edges), histogram.counts
    if histogram.log:
        across = axes.logarithmic(measured, edges.tolist())
        up = axes.logarithmic(counted, [1, max(counts)])._replace(start=0.5)
    else:
        whole = name.endswith("degree")
        edges = edges - 0.5 * whole  # a bar stands over its number
        across = axes.linear(measured, edges[-1], whole=whole)._replace(start=-0.5 * whole)
        up = axes.linear(counted, 1.05 * max(counts), whole=True)
    plot = Plot(title, across, up, THIRD_WIDTH, 210)
    plot.bars(edges, counts)
    return plot
