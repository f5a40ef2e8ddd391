"""What a page can show of two snapshots: the top findings, their surroundings, and the ranks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddnodes.core.change.results import Comparison
from oddnodes.core.change.rows import SurprisingNode, ranking_scores
from oddnodes.core.change.selection import top_findings
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array

MOST_FINDINGS = 20
MOST_FLAGGED = 8
MOST_EVIDENCE, MOST_CONTEXT = 8, 3  # edges of a flagged node: behind its finding, and its largest
WHOLE_NODES, WHOLE_EDGES = 250, 4000  # the largest graph that is drawn whole
MOST_DOTS, MOST_MARKED = 1000, 100

Link = tuple[str, str]


@dataclass(frozen=True)
class RankDots:
    """Earlier and later ranks by one measure."""

    sample: list[list[int]]
    top: list[list[int]]
    top_ids: list[str]


@dataclass(frozen=True)
class DrawnNode:
    node: str
    rank: int | None = None
    pattern: str | None = None
    planted: str | None = None  # its type, in an experiment


@dataclass(frozen=True)
class Finding(SurprisingNode):
    planted: str | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    whole: bool
    directed: bool
    measure: str | None
    nodes: list[DrawnNode]
    sizes: Array  # (before, after) x node, by `measure`
    edges: Array  # edge x (source, target), as places in `nodes`
    weights: Array  # (before, after) x edge
    evidence: int  # this many of the first edges lie behind a finding


@dataclass(frozen=True, eq=False)
class Pictures:
    nodes: int
    sampled: int
    marked: int
    findings: list[Finding]
    ranks: dict[str, RankDots]
    snapshots: Drawing


def pictures_of(
    result: Comparison,
    top: list[SurprisingNode],
    snapshots: tuple[Graph, Graph],
    top_k: int,
    planted: Callable[[str], str | None] = lambda node: None,
) -> Pictures:
    """`top` is the first page of the ranking by surprise."""
    ids = result.ids
    findings = [Finding(**vars(row), planted=planted(row.node)) for row in top if row.score]
    sample = np.random.default_rng(0).choice(len(ids), min(len(ids), MOST_DOTS), replace=False)
    marked, dots = min(top_k, MOST_MARKED), {}
    for name, ranks in zip(result.measured, result.ranks, strict=True):
        moved = top_findings(ranking_scores(result, name), marked)
        dots[name] = RankDots(ranks[:, sample].tolist(), ranks[:, moved].tolist(), ids.take(moved))
    drawing = _drawing(result, snapshots, findings[:MOST_FLAGGED], planted)
    return Pictures(len(ids), len(sample), marked, findings, dots, drawing)


def _drawing(
    result: Comparison,
    snapshots: tuple[Graph, Graph],
    flagged: list[Finding],
    planted: Callable[[str], str | None],
) -> Drawing:
    ids = result.ids
    whole = len(ids) <= WHOLE_NODES and all(each.pair_count <= WHOLE_EDGES for each in snapshots)
    evidence = dict.fromkeys(link for row in flagged for link in _evidence(row))
    links = dict(evidence)
    for graph in snapshots:
        pairs = np.flatnonzero(graph.source != graph.target) if whole else _largest(graph, flagged)
        ends = graph.ids.take(graph.source[pairs]), graph.ids.take(graph.target[pairs])
        links |= dict.fromkeys(zip(*ends, strict=True))
    names = ids.tolist() if whole else sorted({row.node for row in flagged}.union(*links))
    place = {name: index for index, name in enumerate(names)}

    measured = result.measured
    measure = "strength" if "strength" in measured else next(iter(measured), None)
    sizes = np.ones((2, len(names)))
    if measure:
        sizes = result.values[measured.index(measure)][:, [ids.find(name) for name in names]]
    found = {row.node: DrawnNode(row.node, row.rank, row.pattern, row.planted) for row in flagged}
    edges = np.array([[place[end] for end in link] for link in links], np.int64).reshape(-1, 2)
    return Drawing(
        whole=whole,
        directed=snapshots[0].directed,
        measure=measure,
        nodes=[found.get(name, DrawnNode(name, planted=planted(name))) for name in names],
        sizes=sizes,
        edges=edges,
        weights=np.array([_weights(graph, names, edges) for graph in snapshots]),
        evidence=len(evidence),
    )


def _evidence(row: Finding) -> list[Link]:
    links = [(flow.source, flow.target) for reason in row.reasons for flow in reason.edges]
    return [link for link in links if link[0] != link[1]][:MOST_EVIDENCE]


def _largest(graph: Graph, flagged: list[Finding]) -> Array:
    largest: list[Array] = [np.empty(0, np.int64)]
    for row in flagged:
        if (node := graph.ids.find(row.node)) >= 0:
            paid = np.arange(*graph.out_start[node : node + 2])
            pairs: Array = np.append(graph.in_pair[slice(*graph.in_start[node : node + 2])], paid)
            pairs = pairs[graph.source[pairs] != graph.target[pairs]]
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
