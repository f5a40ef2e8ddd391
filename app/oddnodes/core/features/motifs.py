"""Short cycles and scatter-gather, found by walking two steps out and two steps back.

A walk goes on only through quiet accounts, so the work for a node is bounded.
"""

import numpy as np

from oddnodes.core.compiled import kernel, prefetch
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Offsets

MOST_STEPS = 1024  # second steps from one node, in each direction
QUIET = 32  # the most payees (walking back, payers) of an account that a walk passes through
MOST_CYCLES = 64
ALIKE = 0.8  # the smallest amount of a cycle against its largest
SLOTS = 8192  # a power of two above all the accounts that one node's walks can meet

MOTIFS = [
    Column(
        "cycles",
        "number of short cycles",
        "count",
        "cycle",
        "lies on {value} cycles of three or four accounts",
        shared=True,
        grows=True,
    ),
    Column(
        "round_trips",
        "number of round trips of nearly the same amount",
        "count",
        "cycle",
        "nearly the same amount came back around {value} short cycles",
        shared=True,
        grows=True,
    ),
    Column("cycle_time", "time around the quickest cycle", "duration", "cycle"),
    Column(
        "scatter",
        "most payees that pay one same account",
        "count",
        "scatter",
        "paid {value} accounts that all pay one same account",
        shared=True,
        grows=True,
    ),
    Column(
        "gather",
        "most payers that are paid by one same account",
        "count",
        "gather",
        "was paid by {value} accounts that are all paid by one same account",
        shared=True,
        grows=True,
    ),
]
# After the columns: where the scatter ends, where the gather starts, and one cycle's members.
SINK, ORIGIN, MEMBERS = 5, 6, 7
# For each account met: the routes out to it, the routes back from it, and the last of those.
OUT, BACK, ROUTE = range(3)


def pair_counts(graph: Graph) -> tuple[Offsets, Offsets]:
    """Each node's pairs out and in. A patch presets these to the whole graph's."""
    if "pair_counts" not in graph.derived:
        graph.derived["pair_counts"] = np.diff(graph.out_start), np.diff(graph.in_start)
    return graph.derived["pair_counts"]


def motifs(graph: Graph, nodes: Nodes) -> Floats:
    """`MOTIFS` for each node, then the nodes behind them, NaN where there is none."""
    values = np.full((len(nodes), MEMBERS + 3), np.nan)
    pairs = (graph.out_start, graph.target, graph.in_start, graph.in_source, graph.in_pair)
    rows = (graph.row_start, graph.time, graph.weight, graph.count)
    scratch = (
        np.full(SLOTS, -1),
        np.empty((SLOTS, 3), np.int16),
        np.empty((2 * MOST_STEPS, 3), np.int64),
    )
    _motifs(nodes, *pair_counts(graph), *pairs, *rows, *scratch, np.empty(4, np.int64), values)
    return values


@kernel
def _slot(keys: Offsets, key: int) -> int:
    """The key's place in a hash table, or a free one. Its high half tells stale keys apart."""
    slot = (key * 2654435761 >> 12) & (SLOTS - 1)
    while keys[slot] != key and keys[slot] >> 32 == key >> 32:
        slot = (slot + 1) & (SLOTS - 1)
    return slot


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
    row_start: Offsets,
    time: Floats,
    weight: Floats,
    count: Floats,
    keys: Offsets,
    met: Array,
    routes: Array,
    cycle: Offsets,
    values: Floats,
) -> None:
    for place in range(len(nodes)):
        node, out = nodes[place], values[place]
        out[0] = out[1] = out[3] = out[4] = 0.0

        # Routes back to the node: (last link, the link before it or -1, next route of that start).
        found = 0
        for last in range(in_start[node], in_start[node + 1] if paid[node] <= MOST_STEPS else 0):
            payer = in_source[last]
            prefetch(in_source, in_start[in_source[min(last + 2, len(in_source) - 1)]])
            if payer == node:
                continue
            onward = paid[payer] if paid[payer] <= min(QUIET, MOST_STEPS // paid[node]) else 0
            for step in range(-1, min(onward, in_start[payer + 1] - in_start[payer])):
                link = in_start[payer] + step if step >= 0 else -1
                far = in_source[link] if step >= 0 else payer
                if step >= 0 and far in (node, payer):
                    continue
                slot = _slot(keys, place << 32 | far)
                if keys[slot] != place << 32 | far:
                    keys[slot], met[slot, OUT], met[slot, BACK] = place << 32 | far, 0, 0
                    met[slot, ROUTE] = -1
                routes[found, 0], routes[found, 1], routes[found, 2] = last, link, met[slot, ROUTE]
                met[slot, BACK], met[slot, ROUTE], found = (
                    met[slot, BACK] + (step >= 0),
                    found,
                    found + 1,
                )
                if met[slot, BACK] > max(out[4], 1.0):
                    out[4], out[ORIGIN] = met[slot, BACK], far

        checked = 0
        for first in range(out_start[node], out_start[node + 1] if pays[node] <= MOST_STEPS else 0):
            payee = target[first]
            prefetch(target, out_start[target[min(first + 2, len(target) - 1)]])
            if payee == node:
                continue
            onward = pays[payee] if pays[payee] <= min(QUIET, MOST_STEPS // pays[node]) else 0
            for step in range(-1, min(onward, out_start[payee + 1] - out_start[payee])):
                far = target[out_start[payee] + step] if step >= 0 else payee
                if step >= 0 and far in (node, payee):
                    continue
                slot = _slot(keys, place << 32 | far)
                if keys[slot] != place << 32 | far:
                    keys[slot], met[slot, OUT], met[slot, BACK] = place << 32 | far, 0, 0
                    met[slot, ROUTE] = -1
                met[slot, OUT] += step >= 0
                if met[slot, OUT] > max(out[3], 1.0):
                    out[3], out[SINK] = met[slot, OUT], far
                route = met[slot, ROUTE]
                while route >= 0 and checked < MOST_CYCLES:
                    last, link, route = routes[route, 0], routes[route, 1], routes[route, 2]
                    if link >= 0 and (step < 0 or in_source[last] == payee):
                        continue  # met again one step further out, or not a simple cycle
                    cycle[0], cycle[1], length = first, out_start[payee] + step, 1 + (step >= 0)
                    if link >= 0:
                        cycle[length], length = in_pair[link], length + 1
                    cycle[length] = in_pair[last]
                    checked += 1
                    _note_cycle(cycle[: length + 1], target, row_start, time, weight, count, out)


@kernel
def _note_cycle(
    cycle: Offsets,
    target: Nodes,
    row_start: Offsets,
    time: Floats,
    weight: Floats,
    count: Floats,
    out: Floats,
) -> None:
    """Count the cycle if money could have gone round it, starting from any of its members."""
    quickest = np.inf
    for start in range(len(cycle) if len(time) else 0):
        now = began = time[row_start[cycle[start]]]
        for step in range(1, len(cycle)):
            pair = cycle[(start + step) % len(cycle)]
            low, high = row_start[pair], row_start[pair + 1]
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if time[middle] < now else (low, middle)
            now = time[low] if low < row_start[pair + 1] and not np.isnan(time[low]) else np.inf
        if now - began < quickest:
            quickest = now - began
    if len(time) and quickest == np.inf:
        return
    smallest, largest = np.inf, 0.0
    for pair in cycle:
        size = weight[pair] / max(count[pair], 1.0)
        smallest, largest = min(smallest, size), max(largest, size)
    alike = smallest >= ALIKE * largest
    if not alike and len(cycle) == 2:
        return
    quicker = len(time) > 0 and not quickest >= out[2]
    if (alike and not out[1]) or ((alike or not out[1]) and (quicker or np.isnan(out[MEMBERS]))):
        for step in range(3):
            out[MEMBERS + step] = target[cycle[step]] if step < len(cycle) - 1 else np.nan
    out[0] += len(cycle) > 2
    out[1] += alike
    if quicker:
        out[2] = quickest
