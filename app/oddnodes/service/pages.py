"""The use cases behind the HTML pages, and what those show of resources."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from oddnodes.core.change.results import Comparison
from oddnodes.core.change.rows import SurprisingNode, ranking_scores, surprising_rows
from oddnodes.service import catalogue, graphs, resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Listing, Service
from oddnodes.service.descriptions.jobs import Description
from oddnodes.service.descriptions.monitors import Monitor
from oddnodes.service.kinds import kind_of
from oddnodes.service.monitoring import cases, decisions
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.specs import ComparisonSpec
from oddnodes.store.plain import from_plain
from oddnodes.store.resources import Kind, Resource

if TYPE_CHECKING:
    from oddnodes.core.detectors.fitted import LawPlot, Line

Described = TypeVar("Described", bound=Description)

ROWS_PER_PAGE = 20
_MOST_BASES = 5


@dataclass(frozen=True)
class Queue:
    monitor: Monitor
    status: cases.CaseStatus
    offset: int
    listed: Listing[cases.Case]


@dataclass(frozen=True)
class CaseInFull:
    case: cases.Case
    transfers: list[cases.CitedTransfer]
    monitor: Monitor | None  # None in a model's or a scoring's graph, where nobody decides
    default_accounts: list[str]  # those that a decision is about, unless it names others
    next_case_id: str | None  # the best other open one


@use_case(Role.ANALYST, audited=False)
def overview(call: Call, draw: Callable[[Service], str]) -> str:
    """A page that names no account."""
    return draw(call.service)


@use_case(Role.ANALYST)
def page(
    call: Call, kind: Kind, reference: str, draw: Callable[..., str], **asked: str | int | None
) -> str:
    """`draw(service, resource, **asked)`, with `asked` in the audit entry."""
    given = {name: value for name, value in asked.items() if value not in (None, 0)}
    resource = resources.read(call, kind, reference, format="html", **given)
    return draw(call.service, resource, **given)


@use_case(Role.ANALYST)
def queue(
    call: Call, monitor_id: str, status: cases.CaseStatus, offset: int, draw: Callable[[Queue], str]
) -> str:
    found = cases.of_monitor(call, monitor_id, status, None, None, offset, ROWS_PER_PAGE)
    return draw(Queue(describe(call.service, Monitor, monitor_id), status, offset, found))


@use_case(Role.ANALYST)
def case(call: Call, case_id: str, draw: Callable[[CaseInFull], str]) -> str:
    file = cases.read(call, case_id)
    owner_id, monitor, others = file.case.owner_id, None, []
    if kind_of(owner_id) == "monitors":
        monitor = describe(call.service, Monitor, owner_id)
        best, _ = call.service.store.cases.page(owner_id, "open", None, None, 0, 2)
        others = [str(CaseKey(owner_id, one.header.number)) for one in best]
    following = next((other for other in others if other != file.case.id), None)
    transfers, named = cases.cited_transfers(file).items, decisions.named_accounts(file.case, None)
    return draw(CaseInFull(file.case, transfers, monitor, named, following))


def describe(service: Service, kind: type[Described], resource_id: str) -> Described:
    described = catalogue.describe(service, resources.get(service, None, resource_id))
    assert isinstance(described, kind)
    return described


def file_names(service: Service, resource_id: str) -> list[str]:
    """Of the graph behind a resource, and of its bases back to one that brought transfers."""
    names: list[str] = []
    for _ in range(_MOST_BASES):
        if (resource := service.store.resources.find(id=resource_id)) is None:
            break
        request = resource.request
        names[:0] = request.get("files", {}).values()
        source = request.get("graph_id") or request.get("after") or request.get("base")
        if not source or "edges" in request.get("files", {}):
            break
        resource_id = source
    return names


def law_plots(service: Service, model: Resource) -> dict[str, tuple["Line", "LawPlot"]]:
    if "law_plots" not in model.files:
        return {}
    from oddnodes.core.detectors.fitted import LawPlot, Line

    lines = from_plain(dict[str, Line], model.summary["laws"])
    plots = from_plain(dict[str, LawPlot], service.store.load(model, "law_plots"))
    return {law: (lines[law], plot) for law, plot in plots.items()}


def model_titles(service: Service, model_ids: list[str]) -> dict[str, str]:
    return {model: ", ".join(service.store.names.of(model)) or model for model in model_ids}


def findings(
    service: Service, spec: ComparisonSpec, result: Comparison, offset: int
) -> Listing[SurprisingNode]:
    before, after = (
        graphs.load(service, str(spec.graph_id or given)) for given in (spec.before, spec.after)
    )
    rows = surprising_rows(result, (before, after), offset, ROWS_PER_PAGE)
    total = int(np.count_nonzero(ranking_scores(result, "surprise")))
    return Listing([row for row in rows if row.score], total)
