import csv
import gzip
import json

import networkx as nx

from oddnodes.core.change.comparison import compare_graphs
from oddnodes.core.change.options import ComparisonOptions
from oddnodes.core.change.rows import ranked_rows
from tests.graphs import public_data


def compared(before, after, **options):
    [result] = compare_graphs(before, after, ComparisonOptions(**options))
    json.dumps(result["summary"], allow_nan=False)
    return result


def rows_of(result, ranking="surprise"):
    rows = ranked_rows(result, ranking, 0, 10**6)[1]
    json.dumps(rows, allow_nan=False)
    return rows


def by_node(result, ranking="surprise", column="score"):
    return {row["node"]: row[column] for row in rows_of(result, ranking)}


def edge_rows(graph):
    ends = (graph.ids.take(end) for end in (graph.source, graph.target))
    return list(zip(*ends, graph.weight.tolist(), strict=True))


def as_networkx(graph):
    oracle = nx.DiGraph() if graph.directed else nx.Graph()
    oracle.add_nodes_from(graph.ids.tolist())
    oracle.add_weighted_edges_from(edge_rows(graph))
    return oracle


def public_table(name):
    with (gzip.open if name.endswith(".gz") else open)(public_data(name), "rt") as lines:
        return list(csv.DictReader(lines))
