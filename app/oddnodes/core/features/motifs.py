"""Short cycles and scatter-gather, found by walking two steps out and two steps back."""

import numpy as np

from oddnodes.core.algorithms.walks import END, FIRST, MOST_STEPS, SECOND, two_step_routes
from oddnodes.core.compiled import kernel
from oddnodes.core.features.columns import Column, blank_records, fields, record_type
from oddnodes.core.features.trips import PairRows, follows, note_cycle
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Nodes, Offsets

MOST_CYCLES = 64  # examined for one node
SLOTS = 8192  # a power of two above all the accounts that one node's walks can meet


def _count(name: str, title: str) -> Column:
    return Column(name, title, "motifs", shared=True, grows=True)


MOTIFS = [
    _count("cycles", "number of short cycles"),
    _count("matched_round_trips", "number of round trips of nearly the same amount"),
    Column("quickest_cycle", "time around the quickest cycle", "motifs"),
    _count("ordered_scatter", "most payees that then pay one same account"),
    _count("ordered_gather", "most payers that were first paid by one same account"),
]
RETIRED = [
    _count("round_trips", "number of short cycles with like mean amounts"),
    Column("cycle_time", "time around a cycle from a pair's first transfer", "motifs"),
    _count("scatter", "most payees that pay one same account"),
    _count("gather", "most payers that are paid by one same account"),
]
_RECORD = record_type(MOTIFS + RETIRED)


def pair_counts(graph: Graph) -> tuple[Offsets, Offsets]:
    """Each node's pairs out and in. A patch presets these to the whole graph's."""
    if "pair_counts" not in graph.derived:
        graph.derived["pair_counts"] = np.diff(graph.out_start), np.diff(graph.in_start)
    return graph.derived["pair_counts"]


def motifs(graph: Graph, nodes: Nodes) -> dict[str, Array]:
    """`MOTIFS` and `RETIRED` for each node.

    Examples
    --------
    A small, old payment from a to b does not hide the ring.

    >>> from oddnodes.core.graph.toy import toy_graph
    >>> graph = toy_graph("ab ab bc ca", amount=[5, 9000, 8900, 8800], time=[0, 70, 71, 72])
    >>> found = motifs(graph, np.array([0], np.int32))
    >>> found["matched_round_trips"].tolist(), found["quickest_cycle"].tolist()
    ([1.0], [2.0])
    """
    values = blank_records(_RECORD, len(nodes))
    values["cycles"] = values["matched_round_trips"] = values["round_trips"] = 0
    pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source, graph.in_pair)
    rows = PairRows(
        graph.row_start, graph.time, graph.amount, graph.row_count, graph.weight, graph.count
    )
    table = np.full(SLOTS, -1), np.empty(SLOTS, np.int16), np.zeros((SLOTS, 2), np.int16)
    routes = np.empty((2, 2 * MOST_STEPS, 3), np.int64)
    lists = np.empty(2 * MOST_STEPS, np.int16), np.empty(4, np.int64)
    _motifs(nodes, *pair_counts(graph), *pairs, rows, *table, *routes, *lists, values)
    return fields(values)


@kernel
def _motifs(
    nodes: Nodes,
    pays: Offsets,
    paid: Offsets,
    out_start: Offsets,
    target: Nodes,
    in_start: Offsets,
    in_source: Nodes,
    in_pair: Nodes,
    rows: PairRows,
    keys: Offsets,
    last_back: Array,
    tally: Array,
    onward: Array,
    back: Array,
    next_back: Array,
    cycle: Offsets,
    values: Array,
) -> None:
    """A cycle is a route out and a route back that end in one slot of the hash table `keys`."""
    for place in range(len(nodes)):
        node, out = nodes[place], values[place]
        backs = two_step_routes(node, in_start, in_source, paid, back)
        onwards = two_step_routes(node, out_start, target, pays, onward)
        _ends_to_slots(back, backs, place, keys, last_back)
        _ends_to_slots(onward, onwards, place, keys, last_back)
        out["gather"], out["ordered_gather"] = _most_routes(back, backs, True, in_pair, rows, tally)
        out["scatter"], out["ordered_scatter"] = _most_routes(
            onward, onwards, False, in_pair, rows, tally
        )
        for route in range(backs):
            next_back[route], last_back[back[route, END]] = last_back[back[route, END]], route

        checked = 0
        for route in range(onwards):
            first, second = onward[route, FIRST], onward[route, SECOND]
            home = last_back[onward[route, END]]
            while home >= 0 and checked < MOST_CYCLES:
                last, before_last, home = back[home, FIRST], back[home, SECOND], next_back[home]
                if before_last >= 0 and (second < 0 or in_source[last] == target[first]):
                    continue  # met again one step further out, or not a simple cycle
                cycle[0], cycle[1], length = first, second, 1 + (second >= 0)
                if before_last >= 0:
                    cycle[length], length = in_pair[before_last], length + 1
                cycle[length] = in_pair[last]
                checked += 1
                note_cycle(cycle[: length + 1], rows, out)


@kernel
def _ends_to_slots(routes: Array, count: int, owner: int, keys: Offsets, last_back: Array) -> None:
    """A key's high half is its owner, which tells the stale keys of earlier nodes apart."""
    for route in range(count):
        key = owner << 32 | routes[route, END]
        slot = (key * 2654435761 >> 12) & (SLOTS - 1)
        while keys[slot] != key and keys[slot] >> 32 == owner:
            slot = (slot + 1) & (SLOTS - 1)
        keys[slot], last_back[slot], routes[route, END] = key, -1, slot


@kernel
def _most_routes(
    routes: Array, count: int, backwards: bool, in_pair: Nodes, rows: PairRows, tally: Array
) -> tuple[int, int]:
    """The most two-step routes with one end, and the most that money could have taken in time.

    A lone route is no pattern, and counts as 0.
    """
    most = most_ordered = 0
    for route in range(count):
        tally[routes[route, END], 0] += routes[route, SECOND] >= 0
        most = max(most, tally[routes[route, END], 0])
    for route in range(count if most > 1 else 0):
        first, second, end = routes[route, FIRST], routes[route, SECOND], routes[route, END]
        if second >= 0 and tally[end, 0] > 1:
            if backwards:
                first, second = np.int64(in_pair[second]), np.int64(in_pair[first])
            tally[end, 1] += follows(first, second, rows.start, rows.time)
            most_ordered = max(most_ordered, tally[end, 1])
    for route in range(count):
        tally[routes[route, END], 0] = tally[routes[route, END], 1] = 0
    return most if most > 1 else 0, most_ordered if most_ordered > 1 else 0
