"""The `/scores` route of models and scorings."""

from fastapi import APIRouter, Response

from oddnodes.api import answers
from oddnodes.api.downloads import download_nodes, offering
from oddnodes.api.parameters import Format, Paging, State, Who
from oddnodes.service import resources, score_tables
from oddnodes.store import audit
from oddnodes.store.resources import Kind


def add_scores_route(router: APIRouter, kind: Kind) -> None:
    @router.get(
        "/{id}/scores",
        name=f"get_{kind.removesuffix('s')}_scores",
        response_model=answers.Scores[answers.ScoredNode],
        responses=offering("csv", "parquet"),
    )
    def get_scores(
        state: State, caller: Who, id: str, window: Paging, format: Format = "json"
    ) -> Response:
        """Nodes in rank order, ties by id."""
        resource = resources.get_ready(state.service, kind, id)
        table = score_tables.load(state.service, resource)
        model_id = resource.request.get("model_id", resource.id)
        asked = window._asdict() if format == "json" else {"format": format}
        state.service.store.audit.record([audit.entry(caller.name, "read", resource.id, asked)])
        if format != "json":
            return download_nodes(table.ids, table.columns(), f"{resource.id}-scores", format)
        rows = table.page(*window)
        return answers.as_json({"model_id": model_id, "total": len(table.ids), "scores": rows})
