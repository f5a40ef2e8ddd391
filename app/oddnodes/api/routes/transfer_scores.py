"""The `/transfers` routes of models and scorings."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from oddnodes.api.answers import as_json
from oddnodes.api.downloads import download, offering
from oddnodes.api.parameters import Api, Format, Paging
from oddnodes.service import transfer_scores
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import Kind
from oddnodes.service.transfer_scores import (
    ExplainedTransfer,
    ScoredTransferFilter,
    ScoredTransferPage,
)


def add_transfer_routes(router: APIRouter, kind: Kind) -> None:
    @router.get(
        "/{id}/transfers",
        name=f"list_{KINDS[kind].noun}_transfers",
        response_model=ScoredTransferPage,
        responses=offering("csv", "parquet"),
    )
    async def list_transfers(
        api: Api,
        id: str,
        wanted: Annotated[ScoredTransferFilter, Depends()],
        window: Paging,
        format: Format = "json",
    ) -> Response:
        """The transfers that `timeline` scored, in rank order, ties by arrival."""
        if format != "json":
            return download(await api.run_heavy(transfer_scores.export, kind, id, wanted, format))
        return as_json(await api.run_heavy(transfer_scores.page, kind, id, wanted, *window))

    @router.get(
        "/{id}/transfers/{transfer_id:path}",
        name=f"get_{KINDS[kind].noun}_transfer",
        response_model=ExplainedTransfer,
    )
    async def get_transfer(api: Api, id: str, transfer_id: str) -> Response:
        """One transfer, with the reasons for its score."""
        return as_json(await api.run_heavy(transfer_scores.one, kind, id, transfer_id))
