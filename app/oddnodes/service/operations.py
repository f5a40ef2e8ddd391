"""What an operator asks: the audit trail, readiness and load."""

from dataclasses import dataclass
from typing import get_args

from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Listing, Service
from oddnodes.store.audit import RecordedEntry
from oddnodes.store.resources import Status


@dataclass(frozen=True)
class Load:
    jobs: dict[Status, int]
    cache_bytes: int


@use_case(Role.SCORE, audited=False)
def audit_trail(
    call: Call,
    offset: int,
    limit: int,
    key: str | None,
    action: str | None,
    resource_id: str | None,
) -> Listing[RecordedEntry]:
    """Only an admin sees the entries of other keys."""
    key = key if call.caller.has(Role.ADMIN) else call.caller.name
    audit = call.service.store.audit
    return Listing(*audit.page(offset, limit, key=key, action=action, resource_id=resource_id))


@use_case(Role.SCORE, audited=False)
def load(call: Call) -> Load:
    store = call.service.store
    jobs = {status: store.resources.count(status) for status in get_args(Status)}
    return Load(jobs, store.cache.size)


def check_readiness(service: Service) -> None:
    service.store.resources.count("running")


def keep_house(service: Service) -> None:
    service.store.sweep()


def reads_are_local(service: Service) -> bool:
    """Whether reading a few rows takes less time than the hand-over to a thread would."""
    return service.store.database.embedded
