"""A node's page: its score, the reasons for it, and its flows."""

from oddnodes.core.types import Plain
from oddnodes.errors import NotFoundError
from oddnodes.reports.charts.flows import Flows
from oddnodes.reports.rendering import render
from oddnodes.service import graphs, live, neighbourhoods, score_tables
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource


def node_page(service: Service, scored_by: Resource, node_id: str) -> str:
    """Under a model or a scoring. Only a model has reasons."""
    scores = score_tables.load(service, scored_by)
    rows, unknown = scores.look_up([node_id])
    if unknown:
        raise NotFoundError(f"id: the graph of {scored_by.id} has no node {node_id[:100]!r}.")
    if scored_by.kind == "models":
        rows = live.live_model(service, scored_by)[0].score([node_id], explain=True)[0]
    graph = graphs.load(service, scored_by.request["graph_id"])
    return render(
        "node",
        scored_by=scored_by,
        resource=scored_by,
        row=rows[0],
        nodes=len(scores.ids),
        flows=flows_around(service, scored_by, rows[0]),
        features=neighbourhoods.features_of(graph, node_id),
    )


def flows_around(service: Service, scored_by: Resource, row: Plain) -> Flows:
    graph = graphs.load(service, scored_by.request["graph_id"])
    raising = [reason for reason in row.get("reasons", []) if reason["contribution"] > 0]
    named = [other for reason in raising for other in reason["counterparties"]]
    scores = score_tables.load(service, scored_by)
    return Flows(neighbourhoods.neighbourhood(graph, scores, row["node"], named))
