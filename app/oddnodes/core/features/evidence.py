"""The counterparties behind a column's value for one node."""

import numpy as np

from oddnodes.core.features import flow, motifs, timing
from oddnodes.core.features.columns import Column, Side
from oddnodes.core.features.ledger import Ledger, ledger
from oddnodes.core.features.neighbourhoods import Links
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Plain

MOST_NAMED = 20


def counterparties(
    graph: Graph, column: Column, node: int, recipe: Plain | None = None
) -> list[str]:
    """Their ids, strongest first. Columns about time need the `recipe` that made them."""
    if column.behind == "nobody":
        return []
    if column.behind in ("cycle", "scatter", "gather"):
        found = _in_motif(graph, column, node)
    elif column.behind == "relay" and recipe:
        found = _in_relays(graph, node, recipe["window"])
    else:
        book = _book(graph, node, column.side)
        chosen = _chosen_rows(graph, column, node, book, recipe["window"] if recipe else 0.0)
        strength = book.transfers if column.behind == "transfers" else book.transfers * book.size
        found = strongest(book.party[chosen], strength[chosen])
    return graph.ids.take(found[:MOST_NAMED])


def strongest(parties: Array, strength: Array) -> Array:
    """The distinct parties, by their summed strength."""
    distinct, place = np.unique(parties, return_inverse=True)
    return distinct[np.argsort(-np.bincount(place, strength, len(distinct)), kind="stable")]


def _book(graph: Graph, node: int, side: Side) -> Ledger:
    return ledger(graph, np.array([node], np.int32), side)


def _payees(graph: Graph, node: int) -> Array:
    return graph.target[graph.out_start[node] : graph.out_start[node + 1]]


def _payers(graph: Graph, node: int) -> Array:
    return graph.in_source[graph.in_start[node] : graph.in_start[node + 1]]


def _chosen_rows(graph: Graph, column: Column, node: int, book: Ledger, window: float) -> Array:
    match column.behind:
        case "smallest":
            return book.size == book.size.min(initial=np.inf)
        case "largest":
            return book.size == book.size.max(initial=0)
        case "round":
            return flow.is_round(book.size) > 0
        case "repeated":
            _, place, times = np.unique(book.size, return_inverse=True, return_counts=True)
            return times[place] > 1
        case "burst" | "wave":
            window *= timing.WAVE if column.behind == "wave" else 1
            end = timing.busiest(book, timing.timeline(book), window)[0, 2]
            return (book.time <= end) & (end - book.time <= window)
        case "mutual":
            return np.isin(book.party, np.intersect1d(_payers(graph, node), _payees(graph, node)))
        case "linked":
            return np.isin(book.party, Links(*close_ties(graph)[:2]).of(node))
    return np.ones(len(book.party), bool)


def _in_relays(graph: Graph, node: int, window: float) -> Array:
    came, went = _book(graph, node, "in"), _book(graph, node, "out")
    received, sent = timing.timeline(came), timing.timeline(went)
    receipt = timing.turnaround(received, sent, window)[1]
    relayed = receipt >= 0
    payers, payees = came.party[received.row[receipt[relayed]]], went.party[sent.row[relayed]]
    return strongest(np.append(payers, payees), np.tile(sent.size[relayed], 2))


def _in_motif(graph: Graph, column: Column, node: int) -> Array:
    found = motifs.motifs(graph, np.array([node], np.int32))[0]
    if column.behind == "cycle":
        members = found[motifs.MEMBERS :]
        return members[~np.isnan(members)].astype(np.int32)
    far = found[motifs.SINK if column.behind == "scatter" else motifs.ORIGIN]
    if np.isnan(far):
        return np.empty(0, np.int32)
    start, end = (node, int(far)) if column.behind == "scatter" else (int(far), node)
    between = np.setdiff1d(np.intersect1d(_payees(graph, start), _payers(graph, end)), [start, end])
    return np.append(int(far), between)
