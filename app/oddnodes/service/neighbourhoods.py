"""Whom a node pays and is paid by, cut to what a page can show."""

from collections.abc import Sequence

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.types import Array, Plain

MOST_ON_A_SIDE = 12


def neighbourhood(graph: Graph, scores: AccountScores, node_id: str, named: Sequence[str]) -> Plain:
    """The sides `payers` and `payees` or, without direction, the one side `counterparties`.

    A side shows its largest flows, but keeps half of its room for the ids in `named`.
    """
    node = graph.ids.find(node_id)
    wanted = np.array([graph.ids.find(other) for other in dict.fromkeys(named)], np.int64)
    incoming, outgoing = pairs_of(graph, node)
    if graph.directed:
        groups, room = {"payers": incoming, "payees": outgoing}, MOST_ON_A_SIDE
    else:
        groups, room = {"counterparties": np.append(incoming, outgoing)}, 2 * MOST_ON_A_SIDE
    own = np.arange(graph.out_start[node], graph.out_start[node + 1])
    return {
        "node": node_id,
        "directed": graph.directed,
        "weighted": graph.weighted,
        "time_unit": graph.time_unit,
        "to_itself": float(graph.weight[own[graph.target[own] == node]].sum()),
        "sides": {
            name: _side(graph, scores, node, pairs, wanted, room) for name, pairs in groups.items()
        },
    }


def pairs_of(graph: Graph, node: int) -> tuple[Array, Array]:
    """The pairs that end at the node and those that start there, without its self-loop."""
    incoming = graph.in_pair[graph.in_start[node] : graph.in_start[node + 1]]
    outgoing = np.arange(graph.out_start[node], graph.out_start[node + 1])
    return incoming[graph.source[incoming] != node], outgoing[graph.target[outgoing] != node]


def features_of(graph: Graph, node_id: str) -> dict[str, float | str | None]:
    """The node's uploaded features, with categories as their text."""
    values = graph.features[graph.ids.find(node_id)].tolist() if graph.feature_names else []
    features: dict[str, float | str | None] = {}
    for name, value in zip(graph.feature_names, values, strict=True):
        if np.isnan(value):
            features[name] = None
        else:
            features[name] = (
                graph.categories[name][int(value)] if name in graph.categories else value
            )
    return features


def _side(
    graph: Graph, scores: AccountScores, node: int, pairs: Array, wanted: Array, room: int
) -> Plain:
    pairs = pairs[np.argsort(-graph.weight[pairs], kind="stable")]
    others = np.where(graph.source[pairs] == node, graph.target[pairs], graph.source[pairs])
    named = np.isin(others, wanted)
    kept = np.isin(others, wanted[np.isin(wanted, others[named])][: room // 2])
    kept[np.flatnonzero(~kept)[: room - np.count_nonzero(kept)]] = True
    rows = scores.rows(others[kept])
    return {
        "count": len(pairs),
        "amount": float(graph.weight[pairs].sum()),
        "shown": [
            {**row, **_flow(graph, pair), "named": bool(is_named)}
            for row, pair, is_named in zip(rows, pairs[kept], named[kept], strict=True)
        ],
        "left_out": len(pairs) - len(rows),
        "left_out_amount": float(graph.weight[pairs[~kept]].sum()),
    }


def _flow(graph: Graph, pair: int) -> Plain:
    times = graph.time[graph.row_start[pair] : graph.row_start[pair + 1]]
    times = times[~np.isnan(times)]
    return {
        "amount": graph.weight.item(pair),
        "transfers": graph.count.item(pair),
        "first": times.item(0) if len(times) else None,
        "last": times.item(-1) if len(times) else None,
    }
