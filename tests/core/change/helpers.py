import csv
import gzip
import json
from dataclasses import asdict
from weakref import WeakKeyDictionary

import networkx as nx

from oddnodes.core.change.comparison import compare_graphs, compare_periods
from oddnodes.core.change.options import ComparisonOptions
from oddnodes.core.change.rows import ranked_rows, surprising_rows
from tests.graphs import public_data

_GRAPHS = WeakKeyDictionary()


def compared(before, after, **options):
    [result] = compare_graphs(before, after, ComparisonOptions(**options))
    json.dumps(asdict(result.summary), allow_nan=False)
    _GRAPHS[result] = before, after
    return result


def by_period(graph, period, **options):
    results = list(compare_periods(graph, period, ComparisonOptions(**options)))
    _GRAPHS.update(dict.fromkeys(results, (graph, graph)))
    return results


def rows_of(result, ranking="surprise", offset=0, limit=10**6):
    if ranking == "surprise":
        rows = surprising_rows(result, _GRAPHS[result], offset, limit)
    else:
        rows = ranked_rows(result, ranking, offset, limit)
    return json.loads(json.dumps([asdict(row) for row in rows], allow_nan=False))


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
