"""A node's page: its score, the reasons for it, and its flows."""

from oddnodes.core.model.scores import ScoredNode
from oddnodes.errors import NotFoundError
from oddnodes.reports.charts.flows import Flows
from oddnodes.reports.rendering import render
from oddnodes.service import graphs, live, neighbourhoods, score_tables
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource


def node_page(service: Service, scored_by: Resource, node_id: str) -> str:
    """Under a model or a scoring."""
    scoring = live.live_scoring(service, scored_by)
    rows, unknown = scoring.score([node_id], explain=True)
    if unknown:
        raise NotFoundError(f"id: the graph of {scored_by.id} has no node {node_id[:100]!r}.")
    return render(
        "node",
        scored_by=scored_by,
        resource=scored_by,
        row=rows[0],
        nodes=scoring.graph.node_count,
        flows=flows_around(service, scored_by, rows[0]),
        features=neighbourhoods.features_of(scoring.graph, node_id),
    )


def flows_around(service: Service, scored_by: Resource, row: ScoredNode) -> Flows:
    graph = graphs.load(service, scored_by.request["graph_id"])
    raising = [reason for reason in row.get("reasons", []) if reason.contribution > 0]
    named = [other for reason in raising for other in reason.counterparties]
    scores = score_tables.load(service, scored_by)
    return Flows(neighbourhoods.neighbourhood(graph, scores, row["node"], named))
