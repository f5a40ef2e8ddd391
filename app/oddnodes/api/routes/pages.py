"""The HTML pages. Their code is imported on first use, so that the server starts quickly."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import AfterValidator, ValidationError

from oddnodes.api.browsers import as_page, form_token, read_form
from oddnodes.api.parameters import Api
from oddnodes.api.routes.comparisons import PeriodName
from oddnodes.api.routing import new_router, open_to
from oddnodes.errors import ConflictError, InvalidInputError
from oddnodes.service import pages, search
from oddnodes.service.access import Role
from oddnodes.service.kinds import KINDS
from oddnodes.service.monitoring import decisions
from oddnodes.service.monitoring.cases import CaseStatus
from oddnodes.service.monitoring.specs import DecisionSpec
from oddnodes.service.resources import Kind
from oddnodes.service.validation import describe_faults

router = new_router("pages", default_response_class=HTMLResponse)

_Typed = Annotated[str, AfterValidator(str.strip)]
_Id = Annotated[_Typed, Query(alias="id", max_length=2000, description="As in the graph's files.")]
_Offset = Annotated[int, Query(ge=0, le=2**31, description="Where the list begins.")]
_Show = Annotated[
    Literal["cases", "transfers", "accounts", "known"] | None,
    Query(description="Which list is at the top. Only `timeline` has the first two."),
]
_LEADS_ON: dict[int | str, dict[str, Any]] = {303: {"description": "On to a page."}}


@router.get("/")
async def get_home_page(api: Api, only: Kind | None = None, offset: _Offset = 0) -> HTMLResponse:
    """Everything that the service holds, and the jobs that are running."""
    from oddnodes.reports.home import home_page

    return as_page(await api.run(pages.overview, partial(home_page, only=only, offset=offset)))


@router.get("/docs", include_in_schema=False)
async def get_explorer(request: Request) -> HTMLResponse:
    from oddnodes.reports.rendering import render

    return HTMLResponse(render("explorer", root=request.scope.get("root_path", "")))


@router.get("/search", responses=_LEADS_ON)
async def get_search_page(
    api: Api,
    q: Annotated[_Typed, Query(max_length=2000, description="Any id, or a model's name.")],
    within: Annotated[str | None, Query(max_length=100, description="Where to look first.")] = None,
) -> Response:
    """The page of an account, a transfer, a case or a resource; or a list, if there are several."""
    from oddnodes.reports.home import only_page, search_page

    found = await api.run_heavy(search.find, q, within)
    url = only_page(found)
    return RedirectResponse(url, 303) if url else as_page(search_page(found, within))


@router.get("/v1/monitors/{id}/report")
async def get_monitor_report(
    api: Api, id: str, status: CaseStatus = "open", offset: _Offset = 0
) -> HTMLResponse:
    """The queue of cases, best first."""
    from oddnodes.reports.cases import queue_page

    return as_page(await api.run_heavy(pages.queue, id, status, offset, queue_page))


@router.get("/v1/cases/{id}/report")
async def get_case_report(api: Api, request: Request, id: str) -> HTMLResponse:
    """The summary, the money in time order, the accounts, the transfers and the decision."""
    from oddnodes.reports.cases import case_page

    draw = partial(case_page, token_for=partial(form_token, request))
    return as_page(await api.run_heavy(pages.case, id, draw))


@router.post("/v1/cases/{id}/report", status_code=303, response_class=RedirectResponse)
@open_to(Role.ANALYST)
async def decide_on_case_report(api: Api, request: Request, id: str) -> Response:
    """For the form on a case's page alone. Programs use `POST /v1/cases/{id}/decision`."""
    from oddnodes.reports.cases import Refused, case_page

    spec = _as_decision(await read_form(request, id))
    try:
        case = await api.run(decisions.decide, id, spec)
    except ConflictError as error:
        refused = Refused(spec, str(error))
        draw = partial(case_page, token_for=partial(form_token, request), refused=refused)
        return as_page(await api.run_heavy(pages.case, id, draw), error.status)
    return RedirectResponse(f"/v1/cases/{case.id}/report", 303)


def _as_decision(form: dict[str, list[str]]) -> DecisionSpec:
    fields = {name: values[-1].replace("\r\n", "\n") for name, values in form.items()}
    try:
        return DecisionSpec.model_validate(fields | {"accounts": form.get("accounts", [])})
    except ValidationError as error:
        raise InvalidInputError(describe_faults(error.errors())) from error


@router.get("/v1/graphs/{id}/report")
async def get_graph_report(api: Api, id: str) -> HTMLResponse:
    """How the files were read, the statistics and the distributions."""
    from oddnodes.reports.graph import graph_report

    return as_page(await api.run_heavy(pages.page, "graphs", id, graph_report))


@router.get("/v1/models/{id}/report")
async def get_model_report(
    api: Api, id: str, show: _Show = None, offset: _Offset = 0
) -> HTMLResponse:
    """The alerts, accuracy, most important features, data and options."""
    from oddnodes.reports.model import model_report

    html = await api.run_heavy(pages.page, "models", id, model_report, show=show, offset=offset)
    return as_page(html)


@router.get("/v1/scorings/{id}/report")
async def get_scoring_report(
    api: Api, id: str, show: _Show = None, offset: _Offset = 0
) -> HTMLResponse:
    """The alerts, accuracy and drift."""
    from oddnodes.reports.model import scoring_report

    html = await api.run_heavy(pages.page, "scorings", id, scoring_report, show=show, offset=offset)
    return as_page(html)


def _add_pages_below(kind: Kind) -> None:
    noun = KINDS[kind].noun

    @router.get(f"/v1/{kind}/{{id}}/node", name=f"get_{noun}_node_page")
    async def get_node_page(
        api: Api,
        id: str,
        node: _Id,
        offset: _Offset = 0,
        counterparty: Annotated[
            str | None, Query(max_length=2000, description="List only the transfers with it.")
        ] = None,
        transfers_offset: _Offset = 0,
    ) -> HTMLResponse:
        """One account's flows and transfers, with its score and reasons where it has them."""
        from oddnodes.reports.node import node_page

        html = await api.run_heavy(
            pages.page, kind, id, node_page,
            node=node, offset=offset, counterparty=counterparty, transfers_offset=transfers_offset,
        )  # fmt: skip
        return as_page(html)

    @router.get(f"/v1/{kind}/{{id}}/transfer", name=f"get_{noun}_transfer_page")
    async def get_transfer_page(api: Api, id: str, transfer: _Id) -> HTMLResponse:
        """One transfer, with its score and reasons where it has them."""
        from oddnodes.reports.node import transfer_page

        return as_page(await api.run_heavy(pages.page, kind, id, transfer_page, transfer=transfer))


_add_pages_below("graphs")
_add_pages_below("models")
_add_pages_below("scorings")


@router.get("/v1/comparisons/{id}/report")
async def get_comparison_report(
    api: Api, id: str, period: PeriodName = None, offset: _Offset = 0
) -> HTMLResponse:
    """Who changed most in one period, and how far each measure's ranks moved."""
    from oddnodes.reports.changes import comparison_report

    html = await api.run_heavy(
        pages.page, "comparisons", id, comparison_report, period=period, offset=offset
    )
    return as_page(html)


@router.get("/v1/experiments/{id}/report")
async def get_experiment_report(api: Api, id: str) -> HTMLResponse:
    """How much of what was planted each ranking found, with pictures of the first trial."""
    from oddnodes.reports.changes import experiment_report

    return as_page(await api.run_heavy(pages.page, "experiments", id, experiment_report))
