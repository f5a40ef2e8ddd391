"""The HTML pages. Their code is imported on first use, so that the server starts quickly."""

from typing import Annotated

from fastapi import Query
from fastapi.responses import HTMLResponse

from oddnodes.api.parameters import Api
from oddnodes.api.routes.comparisons import PeriodName
from oddnodes.api.routing import new_router
from oddnodes.service import pages

router = new_router("pages", default_response_class=HTMLResponse)

Node = Annotated[str, Query(alias="id", description="The node's id.")]


@router.get("/")
async def get_home_page(api: Api) -> HTMLResponse:
    """Everything that the service holds, and the jobs that are running."""
    from oddnodes.reports.home import home_page

    return as_page(await api.run(pages.overview, home_page))


@router.get("/v1/graphs/{id}/report")
async def get_graph_report(api: Api, id: str) -> HTMLResponse:
    """How the files were read, the statistics and the distributions."""
    from oddnodes.reports.graph import graph_report

    return as_page(await api.run_heavy(pages.page, "graphs", id, graph_report))


@router.get("/v1/models/{id}/report")
async def get_model_report(api: Api, id: str) -> HTMLResponse:
    """The data, options, accuracy, most important features and top alerts."""
    from oddnodes.reports.model import model_report

    return as_page(await api.run_heavy(pages.page, "models", id, model_report))


@router.get("/v1/models/{id}/node")
async def get_model_node_page(api: Api, id: str, node: Node) -> HTMLResponse:
    """One node's score, reasons and flows."""
    from oddnodes.reports.node import node_page

    return as_page(await api.run_heavy(pages.page, "models", id, node_page, node=node.strip()))


@router.get("/v1/scorings/{id}/report")
async def get_scoring_report(api: Api, id: str) -> HTMLResponse:
    """Accuracy, drift and the top alerts."""
    from oddnodes.reports.model import scoring_report

    return as_page(await api.run_heavy(pages.page, "scorings", id, scoring_report))


@router.get("/v1/scorings/{id}/node")
async def get_scoring_node_page(api: Api, id: str, node: Node) -> HTMLResponse:
    """One node's score and flows in the scored graph."""
    from oddnodes.reports.node import node_page

    return as_page(await api.run_heavy(pages.page, "scorings", id, node_page, node=node.strip()))


@router.get("/v1/comparisons/{id}/report")
async def get_comparison_report(api: Api, id: str, period: PeriodName = None) -> HTMLResponse:
    """Who changed most in one period, and how far each measure's ranks moved."""
    from oddnodes.reports.changes import comparison_report

    html = await api.run_heavy(pages.page, "comparisons", id, comparison_report, period=period)
    return as_page(html)


@router.get("/v1/experiments/{id}/report")
async def get_experiment_report(api: Api, id: str) -> HTMLResponse:
    """How much of what was planted each ranking found, with pictures of the first trial."""
    from oddnodes.reports.changes import experiment_report

    return as_page(await api.run_heavy(pages.page, "experiments", id, experiment_report))


def as_page(html: str) -> HTMLResponse:
    from oddnodes.reports.rendering import CONTENT_POLICY

    headers = {
        "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(html, headers=headers)
