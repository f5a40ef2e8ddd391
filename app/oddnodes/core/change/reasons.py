"""A comparison's findings in words, with the flows and transfers behind them."""

from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from oddnodes.core.change.patterns import PATTERNS, SENTENCES
from oddnodes.core.change.results import Comparison, Span
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.wording import amount, counted, number

MOST_TRANSFERS = 20


@dataclass(frozen=True)
class Flow:
    """All that one account paid another, in each snapshot."""

    source: str
    target: str
    before: float
    after: float


@dataclass(frozen=True)
class ChangeReason:
    code: str
    text: str
    surprise: float
    contribution: float
    counterparties: list[str]
    edges: list[Flow]
    # Of the later snapshot; of the earlier one for a flow that ended.
    transfers: list[str] = field(default_factory=list)


def reason_of(result: Comparison, graphs: tuple[Graph, Graph], finding: int) -> ChangeReason:
    """`graphs` are the earlier and the later one, or a timed graph twice."""
    findings, ids = result.findings, result.ids
    node, code, first, stop = findings.keys[finding].tolist()
    surprise, contribution, *facts = findings.numbers[finding].tolist()
    ends = findings.edge_ends[first:stop].tolist()
    flows = [
        Flow(ids[source], ids[target], *weights)
        for (source, target), weights in zip(
            ends, findings.edge_weights[first:stop].tolist(), strict=True
        )
    ]
    others = dict.fromkeys(end for pair in ends for end in pair if end != node)
    text = SENTENCES[PATTERNS[code]].format(
        *map(_Figure, facts),
        source=flows[0].source,
        target=flows[0].target,
        before=_Figure(flows[0].before),
        after=_Figure(flows[0].after),
        at_least="" if findings.counts_every_loss else "at least ",
    )
    return ChangeReason(
        code=PATTERNS[code],
        text=text,
        surprise=surprise,
        contribution=contribution,
        counterparties=[ids[other] for other in others],
        edges=flows,
        transfers=_cited(result, graphs, flows),
    )


def _cited(result: Comparison, graphs: tuple[Graph, Graph], flows: list[Flow]) -> list[str]:
    """Each flow's largest transfer, then each one's second largest, and so on."""
    compared = result.summary.compared
    if result.summary.period is not None and compared is None:
        return []  # format 1 did not keep the spans
    before, after = (compared.before, compared.after) if compared else (None, None)
    by_flow = [
        _largest(graphs[1], flow, after) if flow.after else _largest(graphs[0], flow, before)
        for flow in flows
    ]
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*by_flow)))
    return [transfer for transfer in in_turn if transfer is not None][:MOST_TRANSFERS]


def _largest(graph: Graph, flow: Flow, span: Span | None) -> list[str]:
    source, target = graph.ids.find(flow.source), graph.ids.find(flow.target)
    if not graph.directed:
        source, target = sorted((source, target))
    first, stop = graph.out_start[source : source + 2]
    pair = first + np.searchsorted(graph.target[first:stop], target)
    low, high = graph.row_start[pair : pair + 2]
    if span:
        low, high = low + np.searchsorted(graph.time[low:high], [span.since, span.until])
    rows = low + np.argsort(-graph.amount[low:high], kind="stable")[:MOST_TRANSFERS]
    return graph.transfers.ids.take(graph.row_transfer[rows])


class _Figure(float):
    """A number in a sentence. Its format is `amount`, or the noun that it counts, if any."""

    def __format__(self, noun: str) -> str:
        if noun == "amount":
            return amount(float(self))
        return counted(float(self), noun) if noun else number(float(self))
