from typing import Annotated

from fastapi import Query, Response

from oddnodes.api.answers import as_json
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import Api, Paging
from oddnodes.api.routing import new_router, open_to
from oddnodes.service.access import Role
from oddnodes.service.context import Listing
from oddnodes.service.monitoring import cases, decisions
from oddnodes.service.monitoring.specs import DecisionSpec
from oddnodes.service.resources import Kind

router = new_router("cases")

_Time = Annotated[str | None, Query(max_length=64, description="Bounds `updated_at`.")]
_Budget = Annotated[
    float | None, Query(gt=0, le=1e6, description="As for a monitor, with the same default.")
]
_EXAMPLES = examples(default={"outcome": "illicit", "note": "Reported on 3 March."})


@router.get("/v1/monitors/{id}/cases", response_model=Listing[cases.Case])
async def list_monitor_cases(
    api: Api,
    id: str,
    window: Paging,
    status: cases.CaseStatus | None = None,
    since: _Time = None,
    until: _Time = None,
) -> Response:
    """Best first."""
    return as_json(await api.run_heavy(cases.of_monitor, id, status, since, until, *window))


def _add_cases_route(kind: Kind, noun: str) -> None:
    @router.get(
        f"/v1/{kind}/{{id}}/cases", name=f"list_{noun}_cases", response_model=Listing[cases.Case]
    )
    async def list_cases(
        api: Api, id: str, window: Paging, cases_per_day: _Budget = None
    ) -> Response:
        """The cases in a graph that `timeline` has scored, best first."""
        return as_json(await api.run_heavy(cases.of_graph, kind, id, cases_per_day, *window))


_add_cases_route("models", "model")
_add_cases_route("scorings", "scoring")


@router.get("/v1/cases/{id}", response_model=cases.Case)
async def get_case(api: Api, id: str) -> Response:
    """The id of a case that has been merged gives the one that absorbed it."""
    return as_json((await api.run_heavy(cases.read, id)).case)


@router.get("/v1/cases/{id}/transfers", response_model=Listing[cases.CitedTransfer])
async def list_case_transfers(api: Api, id: str) -> Response:
    """All of them, in time order."""
    return as_json(cases.cited_transfers(await api.run_heavy(cases.read, id)))


@router.post("/v1/cases/{id}/decision", response_model=cases.Case)
@open_to(Role.ANALYST)
async def decide_case(api: Api, id: str, spec: Annotated[DecisionSpec, _EXAMPLES]) -> Response:
    """Close a monitor's case. The outcome becomes labels of its accounts and their transfers."""
    return as_json(await api.run(decisions.decide, id, spec))
