"""The HTML pages. Their code is imported on first use, so that the server starts quickly."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from oddnodes.api.parameters import State, Who
from oddnodes.api.routes.comparisons import PeriodName
from oddnodes.core.types import Plain
from oddnodes.service import resources
from oddnodes.service.context import Service
from oddnodes.service.keys import Caller
from oddnodes.store import audit
from oddnodes.store.resources import Kind, Resource

router = APIRouter(tags=["pages"], default_response_class=HTMLResponse)

Node = Annotated[str, Query(alias="id", description="The node's id.")]


@router.get("/")
def get_home_page(state: State) -> HTMLResponse:
    """Everything that the service holds, and the jobs that are running."""
    from oddnodes.reports.home import home_page

    return _page(home_page(state.service))


@router.get("/v1/graphs/{id}/report")
def get_graph_report(state: State, id: str) -> HTMLResponse:
    """How the files were read, the statistics and the distributions."""
    from oddnodes.reports.graph import graph_report

    return _page(graph_report(state.service, resources.get_ready(state.service, "graphs", id)))


@router.get("/v1/models/{id}/report")
def get_model_report(state: State, caller: Who, id: str) -> HTMLResponse:
    """The data, options, accuracy, most important features and top alerts."""
    from oddnodes.reports.model import model_report

    model = resources.get_ready(state.service, "models", id)
    return _audited(state.service, caller, model, model_report(state.service, model), {})


@router.get("/v1/models/{id}/node")
def get_model_node_page(state: State, caller: Who, id: str, node: Node) -> HTMLResponse:
    """One node's score, reasons and flows."""
    return _node_page(state.service, caller, "models", id, node)


@router.get("/v1/scorings/{id}/report")
def get_scoring_report(state: State, caller: Who, id: str) -> HTMLResponse:
    """Accuracy, drift and the top alerts."""
    from oddnodes.reports.model import scoring_report

    scoring = resources.get_ready(state.service, "scorings", id)
    return _audited(state.service, caller, scoring, scoring_report(state.service, scoring), {})


@router.get("/v1/scorings/{id}/node")
def get_scoring_node_page(state: State, caller: Who, id: str, node: Node) -> HTMLResponse:
    """One node's score and flows in the scored graph."""
    return _node_page(state.service, caller, "scorings", id, node)


@router.get("/v1/comparisons/{id}/report")
def get_comparison_report(state: State, id: str, period: PeriodName = None) -> HTMLResponse:
    """Who changed most in one period, and how far each measure's ranks moved."""
    from oddnodes.reports.changes import comparison_report

    comparison = resources.get_ready(state.service, "comparisons", id)
    return _page(comparison_report(state.service, comparison, period))


@router.get("/v1/experiments/{id}/report")
def get_experiment_report(state: State, id: str) -> HTMLResponse:
    """How much of what was planted each ranking found, with pictures of the first trial."""
    from oddnodes.reports.changes import experiment_report

    experiment = resources.get_ready(state.service, "experiments", id)
    return _page(experiment_report(state.service, experiment))


def _node_page(service: Service, caller: Caller, kind: Kind, id: str, node: str) -> HTMLResponse:
    from oddnodes.reports.node import node_page

    resource, node = resources.get_ready(service, kind, id), node.strip()
    html = node_page(service, resource, node)
    return _audited(service, caller, resource, html, {"node": node})


def _audited(
    service: Service, caller: Caller, resource: Resource, html: str, asked: Plain
) -> HTMLResponse:
    detail = {"format": "html"} | asked
    service.store.audit.record([audit.entry(caller.name, "read", resource.id, detail)])
    return _page(html)


def _page(html: str) -> HTMLResponse:
    from oddnodes.reports.rendering import CONTENT_POLICY

    headers = {
        "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(html, headers=headers)
