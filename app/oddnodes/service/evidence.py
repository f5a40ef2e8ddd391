"""Accounts and transfers with their reasons, and the transfers that those cite."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.lookup import node_transfers
from oddnodes.core.graph.records import TransferRecord, transfer_record
from oddnodes.core.graph.wording import date
from oddnodes.core.model.scores import KNOWN_ALERTS, LEADS, ScoredNode
from oddnodes.core.reasons.reason import Reason
from oddnodes.errors import NotFoundError
from oddnodes.service import graphs, live, neighbourhoods, resources, score_tables, transfer_scores
from oddnodes.service.context import Listing, Service
from oddnodes.service.neighbourhoods import Neighbourhood
from oddnodes.service.pages import ROWS_PER_PAGE
from oddnodes.service.transfer_scores import ExplainedTransfer
from oddnodes.store.resources import Resource

FEWEST_LISTED = 5  # also where fewer raise an alert


@dataclass(frozen=True)
class AlertCounts:
    leads: int
    known: int
    transfers: int | None  # None where transfers are not scored


@dataclass(frozen=True)
class Account:
    node: str
    graph_id: str
    accounts_in_graph: int
    scored: ScoredNode | None  # with its reasons; None in a bare graph
    cited: dict[str, TransferRecord]
    neighbourhood: Neighbourhood
    features: dict[str, float | str | None]


@dataclass(frozen=True)
class Transfer:
    record: TransferRecord
    graph_id: str
    scored: ExplainedTransfer | None
    cited: dict[str, TransferRecord]  # in time order, with this one


def graph_id_of(resource: Resource) -> str:
    """Of a graph, a model or a scoring."""
    return resource.request.get("graph_id", resource.id)


def scores_transfers(service: Service, resource: Resource) -> bool:
    if resource.kind == "graphs":
        return False
    model = resources.get(service, "models", score_tables.model_id_of(resource))
    return model.request["detector"] == "timeline"


def alert_counts(service: Service, resource: Resource) -> AlertCounts:
    scores, transfers = score_tables.load(service, resource), None
    if scores_transfers(service, resource):
        transfers = int(transfer_scores.load(service, resource).transfers.columns["alert"].sum())
    leads = int(scores.alert[scores.select(LEADS)].sum())
    return AlertCounts(leads, len(scores.select(KNOWN_ALERTS)), transfers)


def top_accounts(
    service: Service, resource: Resource, offset: int, *, known: bool
) -> Listing[ScoredNode]:
    """The alerts on accounts that are known to be illicit, or on the others."""
    scores = score_tables.load(service, resource)
    nodes = scores.select(KNOWN_ALERTS if known else LEADS)
    nodes = nodes[: max(FEWEST_LISTED, int(scores.alert[nodes].sum()))]
    ids = scores.ids.take(nodes[offset : offset + ROWS_PER_PAGE])
    return Listing(live.live_scoring(service, resource).score(ids, explain=True).rows, len(nodes))


def top_transfers(service: Service, resource: Resource, offset: int) -> Listing[ExplainedTransfer]:
    table = transfer_scores.load(service, resource).transfers
    alert = table.columns["alert"]
    numbers = table.in_order(alert | (table.rank <= FEWEST_LISTED))
    shown = numbers[offset : offset + ROWS_PER_PAGE].tolist()
    return Listing([transfer_scores.explained(service, resource, n) for n in shown], len(numbers))


def account(service: Service, resource: Resource, node_id: str, offset: int = 0) -> Account:
    """`offset` is where the lists of counterparties begin."""
    graph = graphs.load(service, graph_id_of(resource))
    node, scores, scored = _find_node(graph, node_id), None, None
    if resource.kind != "graphs":
        scores = score_tables.load(service, resource)
        (scored,) = live.live_scoring(service, resource).score([node_id], explain=True).rows
    reasons = scored["reasons"] if scored else []
    cited = _cited(graph, reasons)
    telling = neighbourhoods.telling_flows(graph.ids[node], reasons, cited)
    return Account(
        node=graph.ids[node],
        graph_id=graph_id_of(resource),
        accounts_in_graph=graph.node_count,
        scored=scored,
        cited=cited,
        neighbourhood=neighbourhoods.neighbourhood(graph, scores, node, telling, offset),
        features=_features(graph, node),
    )


def statement(
    service: Service, resource: Resource, node_id: str, counterparty: str | None, offset: int
) -> Listing[TransferRecord]:
    """An account's transfers, the latest first."""
    graph = graphs.load(service, graph_id_of(resource))
    numbers = node_transfers(graph, _find_node(graph, node_id))[::-1]
    if counterparty is not None:
        other, transfers = _find_node(graph, counterparty), graph.transfers
        numbers = numbers[
            (transfers.source[numbers] == other) | (transfers.target[numbers] == other)
        ]
    shown = numbers[offset : offset + ROWS_PER_PAGE].tolist()
    return Listing([transfer_record(graph, number) for number in shown], len(numbers))


def transfer(service: Service, resource: Resource, transfer_id: str) -> Transfer:
    graph, scored = graphs.load(service, graph_id_of(resource)), None
    if (number := int(graph.transfers.find([transfer_id])[0])) < 0:
        raise NotFoundError(f"This graph has no transfer {transfer_id[:100]!r}.")
    if scores_transfers(service, resource):
        scored = transfer_scores.explained(service, resource, number)
    cited = _cited(graph, scored.reasons if scored else [], transfer_id)
    return Transfer(cited[transfer_id], graph_id_of(resource), scored, cited)


def _find_node(graph: Graph, node_id: str) -> int:
    if (node := graph.ids.find(node_id)) < 0:
        raise NotFoundError(f"This graph has no account {node_id[:100]!r}.")
    return node


def _cited(graph: Graph, reasons: Sequence[Reason], *more: str) -> dict[str, TransferRecord]:
    """By id, in time order."""
    ids = list({*more, *(cited for reason in reasons for cited in reason.transfers)})
    numbers = np.sort(graph.transfers.find(ids)) if ids else np.empty(0, int)
    if len(graph.transfers.time):
        numbers = numbers[np.argsort(graph.transfers.time[numbers], kind="stable")]
    records = (transfer_record(graph, number) for number in numbers.tolist() if number >= 0)
    return {record.id: record for record in records}


def _features(graph: Graph, node: int) -> dict[str, float | str | None]:
    """With categories and dates as their text."""
    values = graph.features[node].tolist() if graph.feature_names else []
    features: dict[str, float | str | None] = {}
    for name, value in zip(graph.feature_names, values, strict=True):
        if np.isnan(value):
            features[name] = None
        elif name in graph.categories:
            features[name] = graph.categories[name][int(value)]
        else:
            features[name] = date(value) if name in graph.date_features else value
    return features
