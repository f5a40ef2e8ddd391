"""The default ranking: how unlikely each node's change is, given how all the others changed."""

import numpy as np

from oddnodes.core.change.patterns import FACTS
from oddnodes.core.change.results import Findings
from oddnodes.core.change.selection import top_nodes
from oddnodes.core.change.signals.amounts import amount_signals
from oddnodes.core.change.signals.routes import route_signals
from oddnodes.core.change.signals.signal import Description, Signal
from oddnodes.core.change.signals.turnover import Activity, turnover_signals
from oddnodes.core.change.signals.volatility import Volatility
from oddnodes.core.change.snapshots import Changes
from oddnodes.core.types import Array, Floats

SHARE_OF_OTHERS = 0.1
EXPLAINED_NODES = 100_000
LEAST_REPORTED = np.log(20)  # of any signal but a node's strongest
EDGES_SHOWN = 20


class Surprise:
    """A node's score is its strongest signal plus a tenth of the others."""

    def __init__(self, changes: Changes, volatility: Volatility, activity: Activity | None) -> None:
        self._changes = changes
        self._signals: list[Signal] = [
            *amount_signals(changes, volatility),
            *turnover_signals(changes, volatility, activity),
            *route_signals(changes),
        ]
        self._strongest, total = np.zeros((2, changes.node_count))
        for signal in self._signals:
            np.maximum(self._strongest, signal.score, out=self._strongest)
            total += signal.score
        # Rounded, so that nodes which differ only in the order of their sums tie.
        others = total - self._strongest
        self.score: Floats = np.round(self._strongest + SHARE_OF_OTHERS * others, 9)

    def findings(self) -> Findings:
        changes = self._changes
        top = top_nodes(self.score, EXPLAINED_NODES)
        top = np.sort(top[self.score[top] > 0])
        least = np.minimum(self._strongest[top], LEAST_REPORTED)
        keys, numbers = [np.empty((0, 2), np.int32)], [np.empty((0, 2 + FACTS))]
        evidence = [np.empty((0, 2), np.int64)]
        for signal in self._signals:
            nodes = top[signal.score[top] >= least]
            if not len(nodes):
                continue
            described = signal.describe(nodes)
            score = signal.score[nodes]
            share = np.where(score == self._strongest[nodes], 1, SHARE_OF_OTHERS)
            facts = np.broadcast_arrays(score, score * share, *described.facts, *[0] * FACTS)
            finding, edge = _edges_to_show(changes, nodes, described)
            evidence.append(np.column_stack([finding + sum(map(len, keys)), edge]))
            keys.append(np.column_stack([nodes, described.pattern]).astype(np.int32))
            numbers.append(np.column_stack(facts[: 2 + FACTS]))
        key, number, (finding, edge) = np.vstack(keys), np.vstack(numbers), np.vstack(evidence).T
        order = np.lexsort((-number[:, 0], key[:, 0]))
        spans = np.searchsorted(finding, np.column_stack([order, order + 1])).astype(np.int32)
        return Findings(
            keys=np.hstack([key[order], spans]),
            numbers=number[order],
            edge_ends=np.column_stack([changes.source[edge], changes.target[edge]]),
            edge_weights=np.column_stack([changes.before[edge], changes.after[edge]]),
            counts_every_loss=True,
        )


def _edges_to_show(changes: Changes, nodes: Array, described: Description) -> tuple[Array, Array]:
    """Places in `nodes`, rising, each with its lead edge and then those that changed most."""
    place = np.full(changes.node_count, -1, np.int32)
    place[nodes] = np.arange(len(nodes))
    finding = place[described.evidence_node]
    finding, edge = finding[finding >= 0], described.evidence_edge[finding >= 0]
    weight = np.abs(changes.after[edge] - changes.before[edge])
    if described.lead is not None:
        weight[edge == described.lead[finding]] = np.inf
    order = np.lexsort((-weight, finding))
    finding, edge = finding[order], edge[order]
    shown = np.arange(len(edge)) - np.searchsorted(finding, finding) < EDGES_SHOWN
    return finding[shown], edge[shown]
