"""The `/scores` route of models and scorings."""

from fastapi import APIRouter, Response

from oddnodes.api.answers import as_json
from oddnodes.api.downloads import download, offering
from oddnodes.api.parameters import Api, Format, Paging
from oddnodes.api.score_rows import ScoredNode, Scores
from oddnodes.service import score_tables
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import Kind


def add_scores_route(router: APIRouter, kind: Kind) -> None:
    @router.get(
        "/{id}/scores",
        name=f"get_{KINDS[kind].noun}_scores",
        response_model=Scores[ScoredNode],
        responses=offering("csv", "parquet"),
    )
    async def get_scores(api: Api, id: str, window: Paging, format: Format = "json") -> Response:
        """Nodes in rank order, ties by id."""
        if format != "json":
            return download(await api.run_heavy(score_tables.export, kind, id, format))
        return as_json(await api.run_heavy(score_tables.page, kind, id, *window))
