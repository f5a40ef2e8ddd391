"""Routes of one or two steps from a node, in bounded work."""

from oddnodes.core.compiled import kernel, prefetch
from oddnodes.core.types import Array, Nodes, Offsets

MOST_STEPS = 1024  # first steps from one node, and second steps likewise
QUIET = 32  # the most onward links of a node that a walk passes through
FIRST, SECOND, END = range(3)  # the columns of `routes`


@kernel
def two_step_routes(node: int, start: Offsets, other: Nodes, degree: Offsets, routes: Array) -> int:
    """List the routes that meet no node twice, and return their number.

    Parameters
    ----------
    start, other
        Each node's links: payees to walk forwards, or payers to walk back.
    degree
        Each node's number of links in the whole graph, of which `other` may hold only a part.
    routes
        Room for 2 * `MOST_STEPS` rows: the two links and the end. A single step's second is -1.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> import numpy as np
    >>> graph, routes = toy_graph("ab ba bc"), np.empty((2 * MOST_STEPS, 3), np.int64)
    >>> found = two_step_routes(0, graph.out_start, graph.target, np.diff(graph.out_start), routes)
    >>> graph.ids.take(routes[:found, END])
    ['b', 'c']
    """
    found = 0
    for first in range(start[node], start[node + 1] if degree[node] <= MOST_STEPS else 0):
        middle = other[first]
        prefetch(other, start[other[min(first + 2, len(other) - 1)]])
        if middle == node:
            continue
        routes[found, FIRST], routes[found, SECOND], routes[found, END] = first, -1, middle
        found += 1
        if degree[middle] > min(QUIET, MOST_STEPS // degree[node]):
            continue
        for second in range(start[middle], start[middle + 1]):
            end = other[second]
            if end != node and end != middle:
                routes[found, FIRST], routes[found, SECOND], routes[found, END] = first, second, end
                found += 1
    return found
