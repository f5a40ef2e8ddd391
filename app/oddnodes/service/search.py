"""Finding the pages about an id, whatever it is the id of."""

from contextlib import suppress
from dataclasses import dataclass, field

from oddnodes.core.graph.ids import fold
from oddnodes.errors import NotFoundError, StorageError, UnavailableError
from oddnodes.service import evidence, graphs, pages, score_tables
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service
from oddnodes.service.kinds import KINDS
from oddnodes.service.monitoring import cases
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.monitoring.cases import Case
from oddnodes.store.cases import StoredCase
from oddnodes.store.resources import Kind, Resource

NEWEST_SEARCHED = 5  # of each kind
MOST_CASES_READ, MOST_CASES_SHOWN = 5000, 100
_CASES_AT_ONCE = 500
_SEARCHED: tuple[Kind, ...] = ("monitors", "models", "scorings")


@dataclass(frozen=True)
class Sighting:
    """What one graph, model or scoring has under the id."""

    owner_id: str
    files: list[str]
    account: bool
    transfer: bool


@dataclass
class Findings:
    text: str
    page_of: str | None = None  # the resource or the case that has this id or name
    cases: list[Case] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    unread_cases: int = 0
    elsewhere: bool = False  # the place that was asked for has nothing


@use_case(Role.ANALYST)
def find(call: Call, text: str, within: str | None) -> Findings:
    """In the resource `within`, or failing that in the newest monitors, models and scorings."""
    service, found = call.service, Findings(text)
    call.skip_audit()  # only what is found is audited
    if page_of := _page_of(service, text):
        return Findings(text, page_of)
    place = _resource(service, within) if within else None
    if place and place.status == "ready" and _look(call, place, found, alone=True):
        return found
    found.elsewhere = place is not None
    for kind in _SEARCHED:
        newest, _ = service.store.resources.page(0, NEWEST_SEARCHED, kind=kind, status="ready")
        for other in newest:
            try:
                if place is None or other.id != place.id:
                    _look(call, other, found, alone=False)
            except UnavailableError:
                raise
            except (NotFoundError, StorageError):
                continue  # one bad resource hides no other
    if not (found.cases or found.sightings):
        if (named := _resource(service, text)) and named.kind == "models":
            return Findings(text, named.id)
        unread = f", less {found.unread_cases:,} cases of low score" if found.unread_cases else ""
        raise NotFoundError(
            f"Nothing is called {text[:100]!r}. Ids must match whole, and capitals count. Searched:"
            f" {f'{place.id}, and ' if place else ''}the accounts and cases of the newest"
            f" {NEWEST_SEARCHED} monitors, models and scorings{unread}. For a transfer in no"
            " case, search from the page of its graph or model."
        )
    return found


def _resource(service: Service, reference: str) -> Resource | None:
    return service.store.resources.find(id=service.store.names.resolve(reference) or reference)


def _page_of(service: Service, text: str) -> str | None:
    """A model's name is tried last, since an account may be called the same."""
    if (resource := service.store.resources.find(id=text)) and KINDS[resource.kind].has_page:
        return resource.id
    with suppress(NotFoundError):
        return str(CaseKey.parse(text))
    return None


def _look(call: Call, place: Resource, found: Findings, *, alone: bool) -> bool:
    """Only a place that is searched `alone` is worth loading a graph for."""
    service, before = call.service, len(found.cases) + len(found.sightings)
    if place.kind == "monitors":
        _look_in_cases(call, place, found)
    for owner in _with_accounts(service, place) if alone or place.kind != "monitors" else []:
        if alone:
            graph = graphs.load(service, evidence.graph_id_of(owner))
            ids, transfer = graph.ids, bool(graph.transfers.find([found.text])[0] >= 0)
        else:
            ids, transfer = score_tables.load(service, owner).ids, False
        if (account := ids.find(found.text) >= 0) or transfer:
            files = pages.file_names(service, owner.id)
            found.sightings.append(Sighting(owner.id, files, account, transfer))
    if success := len(found.cases) + len(found.sightings) > before:
        call.audit("read", place.id, {"format": "html", "search": found.text})
    return success


def _with_accounts(service: Service, place: Resource) -> list[Resource]:
    """The resources on whose pages this one's accounts are shown."""
    if place.kind in ("graphs", "models", "scorings"):
        return [place]
    ids = filter(None, map(place.request.get, ("graph_id", "before", "after")))
    return [graph for id in dict.fromkeys(ids) if (graph := service.store.resources.find(id=id))]


def _look_in_cases(call: Call, monitor: Resource, found: Findings) -> None:
    """Cases have no index by account, so they are read, the best first."""
    service, wanted = call.service, fold(found.text)
    for first in range(0, MOST_CASES_READ, _CASES_AT_ONCE):
        call.stop_if_abandoned()
        read, total = service.store.cases.page(monitor.id, None, None, None, first, _CASES_AT_ONCE)
        for stored in read:
            if len(found.cases) < MOST_CASES_SHOWN and _mentions(stored, wanted):
                key = CaseKey(monitor.id, stored.header.number)
                found.cases.append(cases.find(service, str(key)).case)
        if first + _CASES_AT_ONCE >= total:
            return
    found.unread_cases += total - MOST_CASES_READ


def _mentions(case: StoredCase, folded: str) -> bool:
    ends = [end for one in case.transfers for end in one.ends]
    names = {one.id for one in case.transfers} | {end.node for end in ends}
    return folded in map(fold, names | {end.customer for end in ends if end.customer})
