"""Reading back the transfers that a monitor has taken."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddnodes.core.graph.records import shown_time
from oddnodes.errors import NotFoundError
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.monitoring.case_ids import CaseKey

if TYPE_CHECKING:
    from oddnodes.service.monitoring.replica import Replica
    from oddnodes.service.monitoring.stored import StoredTransfer


@dataclass(frozen=True)
class KeptTransfer:
    """`score` is its first answer's. `alert` and `case_id` are as they stand now."""

    id: str
    source: str | None
    target: str | None
    weight: float | None
    time: str | float | None
    attributes: dict[str, str]
    score: float
    alert: bool
    case_id: str | None


@dataclass(frozen=True)
class KeptTransfers:
    total: int
    transfers: list[KeptTransfer]


@use_case(Role.ANALYST)
def page(call: Call, monitor_id: str, offset: int, limit: int) -> KeptTransfers:
    """In order of arrival."""
    from oddnodes.service.monitoring import stored
    from oddnodes.service.monitoring.replica import replica_of

    resources.read(call, "monitors", monitor_id, part="transfers", offset=offset, limit=limit)
    replica = replica_of(call.service, monitor_id)
    (sequence, stop), history = replica.follow(), replica.setup.history_transfers
    found = stored.in_range(
        replica, history + offset, min(history + offset + limit, stop), sequence
    )
    return KeptTransfers(stop - history, _shown(replica, list(found)))


@use_case(Role.ANALYST)
def one(call: Call, monitor_id: str, transfer_id: str) -> KeptTransfer:
    from oddnodes.service.monitoring import stored
    from oddnodes.service.monitoring.replica import replica_of

    resources.read(call, "monitors", monitor_id, transfer=transfer_id[:1000])
    replica = replica_of(call.service, monitor_id)
    replica.follow()
    if not (found := stored.by_id(replica, [transfer_id])):
        raise NotFoundError(f"This monitor has no transfer {transfer_id[:100]!r}.")
    return _shown(replica, [found[0]])[0]


def _shown(replica: "Replica", found: list["StoredTransfer"]) -> list[KeptTransfer]:
    if not found:
        return []
    cases = replica.service.store.cases.holding(replica.id, found[0].number, found[-1].number + 1)
    names, unit = replica.running.accounts.names, replica.setup.conventions.unit
    return [
        KeptTransfer(
            transfer_id,
            names[content.source] if content.source >= 0 else None,
            names[content.target] if content.target >= 0 else None,
            content.weight,
            None if content.time is None else shown_time(content.time, unit),
            content.attributes,
            score,
            number in cases,
            str(CaseKey(replica.id, cases[number])) if number in cases else None,
        )
        for number, transfer_id, content, score, *_ in found
    ]
