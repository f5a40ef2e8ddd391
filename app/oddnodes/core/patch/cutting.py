"""Which of a stored graph's pairs go into a patch. Numbers past its last node are new nodes."""

from typing import NamedTuple

import numpy as np

from oddnodes.core.algorithms.subgraphs import pairs_within
from oddnodes.core.algorithms.walks import MOST_STEPS, QUIET
from oddnodes.core.compiled import kernel
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import one_ended_counts
from oddnodes.core.graph.runs import distinct, ranges
from oddnodes.core.types import Array, Nodes, Offsets


class Centres(NamedTuple):
    nodes: Offsets  # sorted
    most_rows: Offsets  # a node with more is a hub
    hub_sample: int  # the pairs to take on each side of a hub


class Steps(NamedTuple):
    """Pairs seen from one end."""

    near: Array
    far: Array
    place: Array  # among the graph's pairs in the order of that end


def has_more_rows(graph: Graph, nodes: Offsets, most_rows: Offsets) -> Array:
    if len(graph.one_ended):
        most_rows = most_rows - one_ended_counts(graph, nodes)
    return _over(nodes, most_rows, graph.out_start, graph.in_start, graph.in_pair, graph.row_start)


def choose_pairs(
    graph: Graph, centres: Centres, new_source: Offsets, new_target: Offsets, paths: bool
) -> tuple[Offsets, Array, Offsets]:
    """The sorted pairs, whether each needs all of its rows, and the centres that are hubs."""
    stored = centres.nodes < graph.node_count
    nodes, most_rows = centres.nodes[stored], centres.most_rows[stored]
    hub = has_more_rows(graph, nodes, most_rows)
    sent, received = _links(graph, nodes[~hub], True), _links(graph, nodes[~hub], False)
    own = np.append(sent.place, graph.in_pair[received.place])
    parts = [own]
    if centres.hub_sample:
        parts.append(_links(graph, nodes[hub], True, centres.hub_sample).place)
        parts.append(graph.in_pair[_links(graph, nodes[hub], False, centres.hub_sample).place])

    # The new edges count as links too, except at hubs.
    forward, backward = (
        Steps(np.append(old.near, near[kept]), np.append(old.far, far[kept]), old.place)
        for old, near, far in ((sent, new_source, new_target), (received, new_target, new_source))
        for kept in [~np.isin(near, nodes[hub])]
    )
    near, far = np.append(forward.near, backward.near), np.append(forward.far, backward.far)
    egonets = distinct((near << 32 | far)[(far < graph.node_count) & (far != near)])
    parts.append(pairs_within(graph, egonets >> 32, egonets & 0xFFFFFFFF))
    if paths and graph.directed:
        parts += _second_steps(graph, forward, backward, np.append(far, centres.nodes))
    pairs = distinct(np.concatenate(parts))
    whole = np.zeros(len(pairs), bool)
    whole[np.searchsorted(pairs, own)] = True
    return pairs, whole, nodes[hub]


def _links(graph: Graph, nodes: Array, outward: bool, most: int | None = None) -> Steps:
    """The nodes' pairs on one side, or an even sample of `most` for each."""
    start, other = (graph.out_start, graph.target) if outward else (graph.in_start, graph.in_source)
    first = start[nodes]
    size = start[nodes + 1] - first
    kept = size if most is None else np.minimum(size, most)
    place = ranges(first, kept)
    if (kept < size).any():
        first_of, size_of, kept_of = (np.repeat(each, kept) for each in (first, size, kept))
        place = first_of + (place - first_of) * size_of // kept_of
    return Steps(np.repeat(nodes, kept), other[place], place)


def _second_steps(graph: Graph, forward: Steps, backward: Steps, near: Array) -> list[Array]:
    """The pairs that motifs walk along, where they lead to a node that is met in another way."""
    steps = []
    for links, start in ((forward, graph.out_start), (backward, graph.in_start)):
        centre = distinct(links.near).searchsorted(links.near)
        old = links.far < graph.node_count
        # New edges that repeat a stored pair overstate the degree; counting stored pairs cannot.
        degree = np.bincount(centre[: len(links.place)], minlength=len(centre))[centre[old]]
        through = links.far[old]
        limit = np.minimum(QUIET, MOST_STEPS // np.maximum(degree, 1))
        quiet = distinct(through[start[through + 1] - start[through] <= limit])
        steps.append(_links(graph, quiet, links is forward))
    met = np.sort(np.concatenate([steps[0].far, steps[1].far, near]))
    twice = met[1:][met[1:] == met[:-1]]
    onward, back = (step.place[np.isin(step.far, twice)] for step in steps)
    return [onward, graph.in_pair[back]]


@kernel
def _over(
    nodes: Offsets,
    most_rows: Offsets,
    out_start: Offsets,
    in_start: Offsets,
    in_pair: Nodes,
    row_start: Offsets,
) -> Array:
    over = np.zeros(len(nodes), np.bool_)
    for place, node in enumerate(nodes):
        rows = row_start[out_start[node + 1]] - row_start[out_start[node]]
        for link in range(in_start[node], in_start[node + 1]):
            if rows + in_start[node + 1] - link > most_rows[place]:
                rows += in_start[node + 1] - link
                break
            rows += row_start[in_pair[link] + 1] - row_start[in_pair[link]]
        over[place] = rows > most_rows[place]
    return over
