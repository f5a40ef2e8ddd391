"""A monitor's log in the form in which a graph takes it, to fit again."""

from typing import Any

from oddnodes.core.graph.growth import LateFlag
from oddnodes.core.monitoring.entries import AccountsEntry, Batch, LabelsEntry, TransfersEntry
from oddnodes.ingest.graph.named import Named, NamedAccount, NamedLabel, NamedTransfers
from oddnodes.service.context import Service
from oddnodes.service.monitoring import stored
from oddnodes.service.monitoring.replica import replica_of


def named_log(service: Service, monitor_id: str) -> tuple[str, Named]:
    """The id of the history, and all that has been added to it."""
    replica = replica_of(service, monitor_id)
    through = replica.follow().sequence
    names = [*replica.running.accounts.names, None]  # the last is for NO_NODE
    batches, labels, accounts = [], [], []
    flags: dict[int, LateFlag] = {}
    for _, _, entry in service.store.monitors.entries(monitor_id, 0, through):
        if isinstance(entry, TransfersEntry):
            batches.append(entry.batch.select(entry.batch.unexpired_rows()))
        elif isinstance(entry, AccountsEntry):
            accounts += [
                NamedAccount(str(names[one.account]), one.features, one.customer, one.segment)
                for one in entry.updates
            ]
        elif isinstance(entry, LabelsEntry):
            labels += [
                NamedLabel(str(names[one.account]), one.value, one.known_at) for one in entry.labels
            ]
            for one in entry.flags:
                if one.transfer not in flags or flags[one.transfer].value != one.value:
                    flags[one.transfer] = LateFlag(one.value, one.known_at)
    batch = Batch.joined(batches, replica.setup.attributes)
    ends: dict[str, Any] = {
        end: [names[number] for number in getattr(batch, end)] for end in ("source", "target")
    }
    late_flags = {
        one.id: flags[one.number]
        for one in stored.by_number(replica, set(flags))
        if not one.content.has_expired
    }
    transfers = NamedTransfers(**vars(batch) | ends)
    return replica.setup.graph_id, Named(transfers, labels, accounts, late_flags)
