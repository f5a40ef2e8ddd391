"""What an operator asks: the audit trail, readiness, load and backups."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, get_args

from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service, Stream
from oddnodes.settings import Settings
from oddnodes.store.audit import RecordedEntry
from oddnodes.store.backups import back_up as back_up
from oddnodes.store.resources import Status

if TYPE_CHECKING:
    from oddnodes.store.s3.moving import Moved


@dataclass(frozen=True)
class Load:
    jobs: dict[Status, int]
    cache_bytes: int


@dataclass(frozen=True)
class AuditQuery:
    key: str | None
    action: str | None
    resource_id: str | None
    before: int | None
    offset: int
    limit: int


@dataclass(frozen=True)
class AuditPage(Stream):
    batches: Iterator[list[tuple[RecordedEntry, str]]]  # each entry with its detail as JSON
    total: int


@use_case(Role.SCORE)
def audit_trail(call: Call, query: AuditQuery) -> AuditPage:
    """Only an admin sees the entries of other keys. Entries name accounts, so this is audited."""
    if not call.caller.has(Role.ADMIN):
        query = replace(query, key=call.caller.name)
    if query.limit:
        call.audit("read_audit", "audit", query)
    else:
        call.skip_audit()
    return AuditPage(*call.service.store.audit.page(**asdict(query)))


@use_case(Role.SCORE, audited=False)
def load(call: Call) -> Load:
    store = call.service.store
    jobs = {status: store.resources.count(status) for status in get_args(Status)}
    return Load(jobs, store.cache.size)


def check_readiness(service: Service) -> None:
    service.store.folder.check_room()
    service.store.database.check_writable()


def check_storage(service: Service) -> None:
    service.store.storage.check()


def move_to_bucket(settings: Settings) -> "Moved":
    from oddnodes.store.s3 import moving

    return moving.move_to_bucket(settings)


def unfinished_jobs(service: Service) -> set[str]:
    return service.store.resources.unfinished()


def keep_house(service: Service) -> None:
    service.store.sweep()
    service.store.folder.refill_reserve()


def trim_copies(service: Service) -> None:
    """The part of keeping house that no server can do for a worker on another machine."""
    service.store.storage.trim_copies()


def reads_are_local(service: Service) -> bool:
    """Whether reading a few rows takes less time than the hand-over to a thread would."""
    return service.store.database.embedded
