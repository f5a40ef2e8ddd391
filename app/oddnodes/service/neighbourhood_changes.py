"""What a page can show of two snapshots: the top findings, their surroundings, and the ranks."""

import numpy as np

from oddnodes.core.change.rows import ranked_rows, ranking_scores
from oddnodes.core.change.selection import top_findings
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Plain
from oddnodes.service import graphs
from oddnodes.service.context import Service
from oddnodes.service.neighbourhoods import pairs_of
from oddnodes.service.specs import ExperimentSpec
from oddnodes.store.resources import Resource

PART = "pictures"

MOST_FINDINGS = 20
MOST_FLAGGED = 8
MOST_EVIDENCE, MOST_CONTEXT = 8, 3  # edges of a flagged node: behind its finding, and its largest
WHOLE_NODES, WHOLE_EDGES = 250, 4000  # the largest graph that is drawn whole
MOST_DOTS, MOST_MARKED = 1000, 100

Link = tuple[str, str]


def comparison_pictures(service: Service, comparison: Resource, result: Plain) -> Plain:
    request = comparison.request
    if request["graph_id"]:
        from oddnodes.core.change.periods import period_graphs

        graph = graphs.load(service, request["graph_id"])
        before, after = period_graphs(graph, request["period"], result["period"])
    else:
        before, after = (graphs.load(service, request[end]) for end in ("before", "after"))
    return _pictures(result, before, after, request["top_k"])


def trial_pictures(spec: ExperimentSpec, base: Graph | None) -> Plain:
    """Of an experiment's first trial, with the planted type of each node shown."""
    from oddnodes.core.change.comparison import compare_graphs
    from oddnodes.core.experiments.trial import comparison_options, make_trial

    trial = make_trial(spec, base, 0)
    result = next(compare_graphs(trial.before, trial.after, comparison_options(spec)))
    pictures = _pictures(result, trial.before, trial.after, spec.top_k)
    types = trial.type_names()
    for shown in (*pictures["findings"], *pictures["snapshots"]["nodes"]):
        node = trial.after.ids.find(shown["node"])
        shown["planted"] = types[node] if trial.types[node] else None
    return pictures


def _pictures(result: Plain, before: Graph, after: Graph, top_k: int) -> Plain:
    ids = NodeIds(**result["ids"])
    findings = [row for row in ranked_rows(result, "surprise", 0, MOST_FINDINGS)[1] if row["score"]]
    sample = np.random.default_rng(0).choice(len(ids), min(len(ids), MOST_DOTS), replace=False)
    ranks = {}
    for name, (earlier, later) in zip(result["measured"], result["ranks"], strict=True):
        top = top_findings(ranking_scores(result, name), min(top_k, MOST_MARKED))
        ranks[name] = {
            "sample": [earlier[sample].tolist(), later[sample].tolist()],
            "top": [earlier[top].tolist(), later[top].tolist()],
            "top_ids": ids.take(top),
        }
    return {
        "nodes": len(ids),
        "sampled": len(sample),
        "marked": min(top_k, MOST_MARKED),
        "findings": findings,
        "ranks": ranks,
        "snapshots": _snapshots(result, (before, after), findings[:MOST_FLAGGED]),
    }


def _snapshots(result: Plain, snapshots: tuple[Graph, Graph], flagged: list[Plain]) -> Plain:
    """Nodes with a measure's two values, and edges with their two weights."""
    ids = NodeIds(**result["ids"])
    whole = len(ids) <= WHOLE_NODES and all(each.pair_count <= WHOLE_EDGES for each in snapshots)
    evidence = dict.fromkeys(link for row in flagged for link in _evidence(row))
    links = dict(evidence)
    for graph in snapshots:
        pairs = np.flatnonzero(graph.source != graph.target) if whole else _largest(graph, flagged)
        ends = graph.ids.take(graph.source[pairs]), graph.ids.take(graph.target[pairs])
        links |= dict.fromkeys(zip(*ends, strict=True))
    around = {row["node"] for row in flagged}.union(*links)
    names = ids.tolist() if whole else sorted(around)
    place = {name: index for index, name in enumerate(names)}

    measured = result["measured"]
    measure = "strength" if "strength" in measured else next(iter(measured), None)
    sizes = np.ones((2, len(names)))
    if measure:
        sizes = result["values"][measured.index(measure)][:, [ids.find(name) for name in names]]
    found = {row["node"]: {"rank": row["rank"], "pattern": row["pattern"]} for row in flagged}
    edges = np.array([[place[end] for end in link] for link in links], np.int64).reshape(-1, 2)
    return {
        "whole": whole,
        "directed": snapshots[0].directed,
        "measure": measure,
        "nodes": [{"node": name} | found.get(name, {}) for name in names],
        "sizes": sizes,
        "edges": edges,
        "weights": np.array([_weights(graph, names, edges) for graph in snapshots]),
        "evidence": len(evidence),  # the first edges
    }


def _evidence(row: Plain) -> list[Link]:
    edges = [edge for reason in row["reasons"] for edge in reason["edges"]]
    links = [(edge["source"], edge["target"]) for edge in edges]
    return [link for link in links if link[0] != link[1]][:MOST_EVIDENCE]


def _largest(graph: Graph, flagged: list[Plain]) -> Array:
    largest = [np.empty(0, np.int64)]
    for row in flagged:
        if (node := graph.ids.find(row["node"])) >= 0:
            pairs = np.concatenate(pairs_of(graph, node))
            largest.append(pairs[np.argsort(-graph.weight[pairs], kind="stable")[:MOST_CONTEXT]])
    return np.concatenate(largest)


def _weights(graph: Graph, names: list[str], edges: Array) -> Array:
    """The weight of each edge between places in `names`, or 0 where the graph lacks it."""
    nodes = np.array([graph.ids.find(name) for name in names], np.int64)
    place = np.full(graph.node_count, -1)
    place[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
    among = np.flatnonzero((place >= 0)[graph.source] & (place >= 0)[graph.target])
    matrix = np.zeros((len(names), len(names)))
    matrix[place[graph.source[among]], place[graph.target[among]]] = graph.weight[among]
    return (matrix if graph.directed else matrix + matrix.T)[edges[:, 0], edges[:, 1]]
