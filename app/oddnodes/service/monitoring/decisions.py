"""An analyst's decision closes a case and becomes dated labels."""

from statistics import median
from typing import TYPE_CHECKING

from oddnodes.core.graph.ids import fold
from oddnodes.core.monitoring.entries import Closing, Flag, Label, LabelsEntry
from oddnodes.errors import ConflictError, InvalidInputError
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.kinds import kind_of
from oddnodes.service.monitoring import cases
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.monitoring.specs import DecisionSpec
from oddnodes.store import audit
from oddnodes.store.cases import StoredDecision
from oddnodes.store.tables import now

if TYPE_CHECKING:
    from oddnodes.core.monitoring.running import RunningMonitor

_LABELS = {"illicit": 1, "licit": 0}
_UNINVOLVED = ("bystander", "hub")


@use_case(Role.ANALYST)
def decide(call: Call, case_id: str, spec: DecisionSpec) -> cases.Case:
    from oddnodes.service.monitoring.replica import replica_of

    service = call.service
    owner_id = cases.find(service, case_id).case.owner_id
    if kind_of(owner_id) != "monitors":
        raise ConflictError(
            "Only a monitor's cases can be decided. For a graph, upload labels with `base`."
        )
    replica = replica_of(service, owner_id)
    with replica.writing() as log:
        file = cases.find(service, case_id)  # now that it cannot change
        case, named = file.case, named_accounts(file.case, spec.accounts)
        if made := case.decision:
            if (made.outcome, made.accounts, made.note) != (spec.outcome, named, spec.note):
                raise ConflictError(
                    f"{made.decided_by} has closed this case as {made.outcome}. To correct its"
                    f" labels, use POST /v1/monitors/{owner_id}/labels."
                )
        elif spec.transfers_seen not in (None, len(case.transfers)):
            raise ConflictError(
                f"The case now holds {len(case.transfers)} transfers. Read it again."
            )
        else:
            entry = _as_labels(replica.running, file, named, _LABELS.get(spec.outcome))
            replica.record(log, entry)
            places = [n for n, account in enumerate(case.accounts) if account.node in named]
            decision = StoredDecision(
                spec.outcome, places, spec.note, call.caller.name, now(), replica.running.clock
            )
            service.store.cases.close(log, CaseKey.parse(case.id).number, decision)
        detail = {"case_id": case.id, "outcome": spec.outcome}
        audit.append(log.transaction, call.entry("decide", owner_id, detail))
    return cases.find(service, case.id).case


def named_accounts(case: cases.Case, asked: list[str] | None) -> list[str]:
    """In the case's order and spelling."""
    if asked is None:
        own = [account for account in case.accounts if not account.external]
        return [one.node for one in own if one.role not in _UNINVOLVED]
    held = {fold(one.node): one.node for one in case.accounts}
    held |= {one.node: one.node for one in case.accounts}
    named = set()
    for name in asked:
        if not (node := held.get(name, held.get(fold(name)))):
            raise InvalidInputError(f"accounts: {name[:100]!r} is not an account of this case.")
        named.add(node)
    return [one.node for one in case.accounts if one.node in named]


def _as_labels(
    running: "RunningMonitor", file: cases.CaseFile, named: list[str], value: int | None
) -> LabelsEntry:
    accounts, clock, labels, flags = running.accounts, running.clock, [], []
    if value is not None:
        numbers = accounts.numbers(named)[0]
        labels = [Label(number, value, clock) for number in numbers]
        bystanders = {one.node for one in file.case.accounts if one.role == "bystander"}
        for one in file.transfers:
            if any(end.node in bystanders and end.node not in named for end in one.ends):
                continue
            ends, _ = accounts.numbers(
                [end.node if end else None for end in (one.source, one.target)]
            )
            if ends[0] in numbers or ends[1] in numbers:
                flags.append(Flag(one.number, ends[0], ends[1], one.time, value, clock))
    involved, _ = accounts.numbers(
        [one.node for one in file.case.accounts if one.role not in _UNINVOLVED]
    )
    usual = median(one.weight or 0 for one in file.transfers)
    closing = Closing(CaseKey.parse(file.case.id).number, involved, usual)
    return LabelsEntry([], labels, flags, closing)
