"""Reading the cases of a monitor, or of a `timeline` model's or scoring's graph."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from oddnodes.core.graph.records import shown_time
from oddnodes.core.monitoring.case import (
    CaseAccount,
    CaseTransfer,
    Conventions,
    Pattern,
    Verdict,
)
from oddnodes.service import graphs, models, resources, transfer_scores
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Listing, Service
from oddnodes.service.monitoring.case_ids import CaseKey, no_such_case
from oddnodes.service.monitoring.times import read_time
from oddnodes.store.cases import CaseStatus as CaseStatus
from oddnodes.store.cases import StoredCase
from oddnodes.store.resources import Kind, Resource

if TYPE_CHECKING:
    from oddnodes.core.monitoring.history import GraphCases


@dataclass(frozen=True)
class Decision:
    outcome: Verdict
    accounts: list[str]
    note: str
    decided_by: str
    decided_at: str
    known_at: str | float | None  # the date of its labels, by the transfers' clock


@dataclass(frozen=True)
class Case:
    id: str
    owner_id: str  # a monitor, a model or a scoring
    status: CaseStatus
    score: float
    opened_at: str | float | None
    updated_at: str | float | None
    pattern: Pattern
    summary: str
    total_weight: float
    transfers: list[str]  # in time order
    accounts: list[CaseAccount]
    previous_case_id: str | None
    merged_case_ids: list[str]
    decision: Decision | None


@dataclass(frozen=True)
class CaseFile:
    """All that a page needs."""

    case: Case
    transfers: list[CaseTransfer]  # in time order
    conventions: Conventions


@dataclass(frozen=True)
class CitedTransfer:
    id: str
    source: str | None
    target: str | None
    weight: float | None
    time: str | float | None
    score: float
    attributes: dict[str, str]


@use_case(Role.ANALYST)
def of_monitor(
    call: Call,
    monitor_id: str,
    status: CaseStatus | None,
    since: str | None,
    until: str | None,
    offset: int,
    limit: int,
) -> Listing[Case]:
    store = call.service.store
    monitor = resources.get_ready(call.service, "monitors", monitor_id)
    conventions = store.monitors.head(monitor.id).setup.conventions
    first, stop = (
        read_time(given, conventions.unit, name) if given else None
        for name, given in (("since", since), ("until", until))
    )
    found, total = store.cases.page(monitor.id, status, first, stop, offset, limit)
    files = (_file(one, lambda n: CaseKey(monitor.id, n), conventions) for one in found)
    return _audited(call, monitor, Listing([file.case for file in files], total))


@use_case(Role.ANALYST)
def of_graph(
    call: Call, kind: Kind, reference: str, cases_per_day: float | None, offset: int, limit: int
) -> Listing[Case]:
    owner = resources.get_ready(call.service, kind, reference)
    return _audited(call, owner, in_graph(call.service, owner, cases_per_day, offset, limit))


def in_graph(
    service: Service, owner: Resource, cases_per_day: float | None, offset: int, limit: int
) -> Listing[Case]:
    cases = _graph_cases(service, owner, cases_per_day)
    headers = islice(cases.headers.values(), offset, offset + limit)
    found = [StoredCase(header, cases.transfers(header.number), []) for header in headers]
    files = (
        _file(one, lambda n: CaseKey(owner.id, n, cases_per_day), cases.conventions)
        for one in found
    )
    return Listing([file.case for file in files], len(cases.headers))


@use_case(Role.ANALYST)
def read(call: Call, case_id: str) -> CaseFile:
    """A merged case's id gives the case that absorbed it."""
    file = find(call.service, case_id)
    call.audit("read", file.case.owner_id, {"cases": [file.case.id]})
    return file


def cited_transfers(file: CaseFile) -> Listing[CitedTransfer]:
    cited = [
        CitedTransfer(
            one.id,
            one.source.node if one.source else None,
            one.target.node if one.target else None,
            one.weight,
            None if one.time is None else shown_time(one.time, file.conventions.unit),
            one.score,
            one.attributes,
        )
        for one in file.transfers
    ]
    return Listing(cited, len(cited))


def find(service: Service, case_id: str) -> CaseFile:
    key, store = CaseKey.parse(case_id), service.store
    owner, found = store.resources.find(id=key.owner_id), None
    if owner is None or owner.status != "ready":
        raise no_such_case(case_id)
    if owner.kind == "monitors" and key.cases_per_day is None:
        conventions = store.monitors.head(owner.id).setup.conventions
        found = store.cases.find(owner.id, key.number)
    elif owner.kind in ("models", "scorings"):
        cases = _graph_cases(service, owner, key.cases_per_day)
        conventions = cases.conventions
        if key.number in cases.headers:
            found = StoredCase(cases.headers[key.number], cases.transfers(key.number), [])
    if found is None:
        raise no_such_case(case_id)
    return _file(found, lambda number: key._replace(number=number), conventions)


def _graph_cases(service: Service, owner: Resource, cases_per_day: float | None) -> "GraphCases":
    from oddnodes.core.monitoring.history import GraphCases
    from oddnodes.core.monitoring.scorer import conventions_of

    model = transfer_scores.require_timeline(service, owner)

    def search() -> GraphCases:
        graph = graphs.load(service, owner.request["graph_id"])
        conventions = conventions_of(models.load(service, model).detector, graph)
        return GraphCases.find(
            graph, transfer_scores.load(service, owner).transfers.score, conventions, cases_per_day
        )

    paths = [service.store.files.path(owner, part) for part in owner.files]
    return service.store.cache.get((owner.id, "cases", cases_per_day), paths, search)


def _audited(call: Call, owner: Resource, found: Listing[Case]) -> Listing[Case]:
    call.audit("read", owner.id, {"cases": [case.id for case in found.items]})
    return found


def _file(
    found: StoredCase, key_of: Callable[[int], CaseKey], conventions: Conventions
) -> CaseFile:
    from oddnodes.core.monitoring.summary import describe

    header, told, unit = found.header, describe(found.transfers, conventions), conventions.unit
    decision = None
    if made := found.decision:
        named = [told.accounts[place].node for place in made.accounts]
        when = made.decided_at, shown_time(made.known_at, unit)
        decision = Decision(made.outcome, named, made.note, made.decided_by, *when)
    case = Case(
        id=str(key_of(header.number)),
        owner_id=key_of(header.number).owner_id,
        status="closed" if decision else "open",
        score=header.score,
        opened_at=shown_time(header.opened_at, unit),
        updated_at=shown_time(header.updated_at, unit),
        pattern=told.pattern,
        summary=told.summary,
        total_weight=told.total_weight,
        transfers=[one.id for one in told.transfers],
        accounts=told.accounts,
        previous_case_id=None if header.previous is None else str(key_of(header.previous)),
        merged_case_ids=[str(key_of(number)) for number in found.merged],
        decision=decision,
    )
    return CaseFile(case, told.transfers, conventions)
