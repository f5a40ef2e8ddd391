"""The `/scores` route of models and scorings."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from oddnodes.api.answers import as_json
from oddnodes.api.downloads import download, offering
from oddnodes.api.parameters import Api, Format, Paging
from oddnodes.core.model.scores import AlertChange, Selection
from oddnodes.service import score_tables
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import Kind


async def _selection(
    alert: Annotated[bool | None, Query(description="Only alerts, or only the others.")] = None,
    known: Annotated[bool | None, Query(description="Whether known to be illicit.")] = None,
    external: Annotated[bool | None, Query(description="Whether another institution's.")] = None,
    alert_change: Annotated[AlertChange | None, Query(description="Since `previous`.")] = None,
) -> Selection:
    return Selection(alert, known, external, alert_change)


Selected = Annotated[Selection, Depends(_selection)]


def add_scores_route(router: APIRouter, kind: Kind) -> None:
    @router.get(
        "/{id}/scores",
        name=f"get_{KINDS[kind].noun}_scores",
        response_model=score_tables.ScorePage,
        responses=offering("csv", "parquet"),
    )
    async def get_scores(
        api: Api, id: str, window: Paging, selection: Selected, format: Format = "json"
    ) -> Response:
        """Nodes in rank order, ties by id."""
        if format != "json":
            return download(await api.run_heavy(score_tables.export, kind, id, format, selection))
        return as_json(await api.run_heavy(score_tables.page, kind, id, *window, selection))
