"""The transfers that `timeline` has scored, under a scoring or a model's first one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import Field

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.records import TransferRecord, transfer_record
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.types import Nodes
from oddnodes.errors import InvalidInputError, NotFoundError
from oddnodes.service import graphs, live, models, resources, score_tables
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat, Service
from oddnodes.service.graph_transfers import TransferFilter, matching
from oddnodes.store import scorings
from oddnodes.store.resources import Kind, Resource

if TYPE_CHECKING:
    from oddnodes.core.model.timeline.live import LiveTimeline
    from oddnodes.core.model.timeline.stored import TransferTables


class ScoredTransferFilter(TransferFilter):
    alert: bool | None = Field(None, description="Only alerts, or only the others.")


@dataclass(frozen=True)
class ScoredTransfer(TransferRecord):
    score: float
    rank: int
    alert: bool


@dataclass(frozen=True)
class ExplainedTransfer(ScoredTransfer):
    """`baseline`, `other` and the reasons' contributions add up to `raw_score`, the log-odds."""

    reasons: list[Reason]
    baseline: float
    other: float
    raw_score: float


@dataclass(frozen=True)
class ScoredTransferPage:
    model_id: str
    total: int
    transfers: list[ScoredTransfer]


@use_case(Role.ANALYST)
def page(
    call: Call, kind: Kind, reference: str, wanted: ScoredTransferFilter, offset: int, limit: int
) -> ScoredTransferPage:
    asked = wanted.model_dump(exclude_none=True)
    resource = resources.read(
        call, kind, reference, part="transfers", offset=offset, limit=limit, **asked
    )
    tables, graph = load(call.service, resource), _graph(call.service, resource)
    numbers = _ranked(graph, tables, wanted)
    rows = [_scored(graph, tables, number) for number in numbers[offset : offset + limit].tolist()]
    return ScoredTransferPage(score_tables.model_id_of(resource), len(numbers), rows)


@use_case(Role.ANALYST)
def export(
    call: Call, kind: Kind, reference: str, wanted: ScoredTransferFilter, file_format: FileFormat
) -> Download:
    from oddnodes.core.graph.tables import transfer_table
    from oddnodes.service import exports

    asked = wanted.model_dump(exclude_none=True)
    resource = resources.read(call, kind, reference, part="transfers", format=file_format, **asked)
    tables, graph = load(call.service, resource), _graph(call.service, resource)
    numbers = _ranked(graph, tables, wanted)
    table = transfer_table(graph, numbers).rename({"transfer_id": "id"})
    table = table.with_columns(**tables.transfers.export(numbers))
    return Download(f"{resource.id}-transfers", file_format, exports.encode(table, file_format))


@use_case(Role.ANALYST)
def one(call: Call, kind: Kind, reference: str, transfer_id: str) -> ExplainedTransfer:
    resource = resources.read(call, kind, reference, transfer=transfer_id)
    require_timeline(call.service, resource)
    if (number := int(_graph(call.service, resource).transfers.find([transfer_id])[0])) < 0:
        raise NotFoundError(f"The graph of {resource.id} has no transfer {transfer_id[:100]!r}.")
    return explained(call.service, resource, number)


def explained(service: Service, resource: Resource, number: int) -> ExplainedTransfer:
    from oddnodes.core.model.timeline.explaining import log_odds_of

    scoring = cast("LiveTimeline", live.live_scoring(service, resource))
    row = _scored(scoring.graph, load(service, resource), number)
    reasons, baseline = scoring.explain_transfer(number)
    raw = float(log_odds_of(np.array(row.score)))
    other = raw - baseline - sum(reason.contribution for reason in reasons)
    return ExplainedTransfer(
        **vars(row), reasons=reasons, baseline=baseline, other=other, raw_score=raw
    )


def load(service: Service, resource: Resource) -> "TransferTables":
    files, kind = (
        service.store.files,
        models.family(require_timeline(service, resource)).tables_type,
    )
    return service.store.cache.get(
        (resource.id, scorings.TABLES),
        [files.path(resource, scorings.TABLES)],
        lambda: cast("TransferTables", scorings.read_tables(files, resource, kind)),
    )


def require_timeline(service: Service, resource: Resource) -> Resource:
    """The model behind a model or a scoring."""
    model = resources.get_ready(service, "models", score_tables.model_id_of(resource))
    if (detector := model.request["detector"]) != "timeline":
        raise InvalidInputError(
            f"{model.id} is a `{detector}` model, which scores accounts but not transfers. "
            'Fit one with `"detector": "timeline"`.'
        )
    return model


def _graph(service: Service, resource: Resource) -> Graph:
    return graphs.load(service, resource.request["graph_id"])


def _ranked(graph: Graph, tables: "TransferTables", wanted: ScoredTransferFilter) -> Nodes:
    table = tables.transfers
    numbers = table.order
    if wanted.node is not None or wanted.since or wanted.until:
        numbers = table.order[np.sort(table.rank[matching(graph, wanted)]) - 1]
    if wanted.alert is not None:
        numbers = numbers[table.columns["alert"][numbers] == wanted.alert]
    return numbers


def _scored(graph: Graph, tables: "TransferTables", number: int) -> ScoredTransfer:
    table = tables.transfers
    return ScoredTransfer(
        **vars(transfer_record(graph, number)),
        score=table.score.item(number),
        rank=table.rank.item(number),
        alert=table.columns["alert"].item(number),
    )
