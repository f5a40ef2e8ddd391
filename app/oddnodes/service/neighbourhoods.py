"""Whom an account pays and is paid by, cut to what a page can show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.lookup import one_ended_transfers
from oddnodes.core.graph.records import TransferRecord, shown_time
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.types import Array, Floats
from oddnodes.service.context import Listing
from oddnodes.service.pages import ROWS_PER_PAGE

SideName = Literal["payers", "payees", "counterparties"]
Ends = tuple[str | None, str | None]  # payer and payee

MOST_ON_A_SIDE = 12
TELLING_SHARE = 0.3  # of what the most telling flow adds to the score


@dataclass(frozen=True)
class Flow:
    """All transfers with one counterparty in one direction."""

    node: str | None  # None for those whose other end is blank, such as cash
    amount: float
    transfers: int
    first: str | float | None
    last: str | float | None
    telling: bool
    score: float | None = None
    alert: bool = False
    label: int | None = None


@dataclass(frozen=True)
class Side:
    name: SideName
    amount: float  # of the flows with accounts
    listed: Listing[Flow]  # the largest first
    drawn: list[Flow]
    left_out: int
    left_out_amount: float
    one_ended: Flow | None


@dataclass(frozen=True)
class Neighbourhood:
    node: str
    directed: bool
    weighted: bool
    timed: bool
    to_itself: float
    sides: list[Side]


def telling_flows(
    node_id: str, reasons: Sequence[Reason], cited: Mapping[str, TransferRecord]
) -> list[Ends]:
    """The account's flows that do most to raise its score, the most telling first.

    A reason's contribution is shared among the account's transfers that it cites, by amount.
    """
    credit: dict[Ends, float] = defaultdict(float)
    for reason in (reason for reason in reasons if reason.contribution > 0):
        records = (cited[transfer_id] for transfer_id in reason.transfers)
        own = [one for one in records if node_id in (one.source, one.target)]
        sizes = [1 if one.weight is None else abs(one.weight) for one in own]
        for one, size in zip(own, sizes, strict=True):
            credit[one.source, one.target] += reason.contribution * size / (sum(sizes) or 1)
    least = TELLING_SHARE * max(credit.values(), default=0)
    return sorted((ends for ends in credit if credit[ends] > least), key=lambda ends: -credit[ends])


def neighbourhood(
    graph: Graph, scores: AccountScores | None, node: int, telling: list[Ends], offset: int
) -> Neighbourhood:
    incoming = graph.in_pair[graph.in_start[node] : graph.in_start[node + 1]]
    outgoing = np.arange(graph.out_start[node], graph.out_start[node + 1])
    to_itself = float(graph.weight[outgoing[graph.target[outgoing] == node]].sum())
    incoming = incoming[graph.source[incoming] != node]
    outgoing = outgoing[graph.target[outgoing] != node]
    blank = one_ended_transfers(graph, node)
    is_deposit = graph.transfers.target[blank] == node
    groups: dict[SideName, tuple[Array, Array]] = (
        {"payers": (incoming, blank[is_deposit]), "payees": (outgoing, blank[~is_deposit])}
        if graph.directed
        else {"counterparties": (np.append(incoming, outgoing), blank)}
    )
    around = _Around(graph, scores, node, telling)
    sides = [around.side(name, *group, offset) for name, group in groups.items()]
    timed = graph.time_unit is not None
    return Neighbourhood(graph.ids[node], graph.directed, graph.weighted, timed, to_itself, sides)


@dataclass(frozen=True)
class _Around:
    graph: Graph
    scores: AccountScores | None
    node: int
    telling: list[Ends]

    def side(self, name: SideName, pairs: Array, one_ended: Array, offset: int) -> Side:
        """The drawing has the largest flows, but keeps half of its room for telling ones."""
        graph, room = self.graph, MOST_ON_A_SIDE * (1 if self.graph.directed else 2)
        pairs = pairs[np.argsort(-graph.weight[pairs], kind="stable")]
        others = graph.source[pairs] + graph.target[pairs] - self.node
        telling = self._telling_ends(name)
        wanted = [graph.ids.find(other) for other in telling if other is not None]
        kept = np.isin(others, wanted[: room // 2])
        kept[np.flatnonzero(~kept)[: room - np.count_nonzero(kept)]] = True

        def flows(chosen: Array | slice) -> list[Flow]:
            ends = zip(pairs[chosen].tolist(), others[chosen].tolist(), strict=True)
            return [self._with_account(pair, other, other in wanted) for pair, other in ends]

        return Side(
            name=name,
            amount=float(graph.weight[pairs].sum()),
            listed=Listing(flows(slice(offset, offset + ROWS_PER_PAGE)), len(pairs)),
            drawn=flows(kept),
            left_out=int(np.count_nonzero(~kept)),
            left_out_amount=float(graph.weight[pairs[~kept]].sum()),
            one_ended=self._with_nobody(one_ended, None in telling) if len(one_ended) else None,
        )

    def _telling_ends(self, name: SideName) -> list[str | None]:
        own = self.graph.ids[self.node]
        return [
            target if source == own else source
            for source, target in self.telling
            if source != target and name != ("payers" if source == own else "payees")
        ]

    def _with_account(self, pair: int, other: int, telling: bool) -> Flow:
        graph, scores, label = self.graph, self.scores, self.graph.labels.item(other)
        return Flow(
            graph.ids[other],
            graph.weight.item(pair),
            int(graph.count.item(pair)),
            *self._span(graph.time[graph.row_start[pair] : graph.row_start[pair + 1]]),
            telling=telling,
            score=scores.table.score.item(other) if scores else None,
            alert=bool(scores and scores.alert[other]),
            label=None if label == UNLABELLED else label,
        )

    def _with_nobody(self, numbers: Array, telling: bool) -> Flow:
        transfers = self.graph.transfers
        amount = float(np.nansum(np.abs(transfers.amounts()[numbers])))
        times = transfers.time[numbers] if len(transfers.time) else transfers.time
        return Flow(None, amount, len(numbers), *self._span(times), telling=telling)

    def _span(self, times: Floats) -> tuple[str | float | None, str | float | None]:
        times, unit = times[~np.isnan(times)], self.graph.time_unit
        if not len(times):
            return None, None
        return shown_time(float(times.min()), unit), shown_time(float(times.max()), unit)
