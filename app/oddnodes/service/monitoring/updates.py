"""New features of accounts, and late reports and flags."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oddnodes.core.monitoring.entries import AccountsEntry, AccountUpdate, Flag, Label, LabelsEntry
from oddnodes.errors import InvalidInputError
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.monitoring.specs import (
    AccountSpec,
    AccountsSpec,
    FlagSpec,
    LabelSpec,
    LabelsSpec,
    Time,
)
from oddnodes.service.monitoring.times import read_time
from oddnodes.store import audit

if TYPE_CHECKING:
    from oddnodes.service.monitoring.replica import Replica


@dataclass(frozen=True)
class Taken:
    monitor_id: str
    accounts: int = 0
    labels: int = 0
    flags: int = 0


@dataclass(frozen=True)
class LabelsTaken(Taken):
    """`unknown_accounts` were new to the monitor. Their labels are kept, but may be mistyped."""

    unknown_accounts: list[str] = field(default_factory=list)


@use_case()
def update_accounts(call: Call, monitor_id: str, spec: AccountsSpec) -> Taken:
    from oddnodes.service.monitoring.replica import replica_of

    taken = Taken(monitor_id, accounts=len(spec.accounts))
    entry = call.entry("accounts", monitor_id, taken)
    record_accounts(replica_of(call.service, monitor_id), spec.accounts, entry)
    return taken


@use_case(Role.ANALYST)
def add_labels(call: Call, monitor_id: str, spec: LabelsSpec) -> LabelsTaken:
    from oddnodes.service.monitoring.replica import replica_of

    taken = Taken(monitor_id, labels=len(spec.labels), flags=len(spec.flags))
    unknown = record_labels(
        replica_of(call.service, monitor_id),
        spec.labels,
        spec.flags,
        call.entry("labels", monitor_id, taken),
    )
    return LabelsTaken(**vars(taken), unknown_accounts=unknown)


def record_accounts(replica: "Replica", accounts: list[AccountSpec], entry: audit.Entry) -> None:
    with replica.writing() as log:
        numbers, new_accounts = replica.running.accounts.numbers([one.node for one in accounts])
        kinds = replica.setup.features
        updates = [
            AccountUpdate(number, _features(one, kinds), one.customer, one.segment)
            for number, one in zip(numbers, accounts, strict=True)
        ]
        replica.record(log, AccountsEntry(new_accounts, updates))
        audit.append(log.transaction, entry)


def record_labels(
    replica: "Replica", reports: list[LabelSpec], told: list[FlagSpec], entry: audit.Entry
) -> list[str]:
    """Gives the accounts that were new to the monitor."""
    from oddnodes.service.monitoring import stored

    ids = [one.id for one in told]
    stored.prepare(replica, ids)
    with replica.writing() as log:
        numbers, new_accounts = replica.running.accounts.numbers([one.node for one in reports])
        labels = [
            Label(number, one.value, _known_at(replica, one.time, f"labels[{row}].time"))
            for row, (number, one) in enumerate(zip(numbers, reports, strict=True))
        ]
        found, flags = stored.by_id(replica, ids), []
        for row, flag in enumerate(told):
            if row not in found:
                raise InvalidInputError(f"flags[{row}].id: there is no transfer {flag.id!r}.")
            content, time = found[row].content, _known_at(replica, flag.time, f"flags[{row}].time")
            ends = content.source, content.target
            flags.append(Flag(found[row].number, *ends, content.time, flag.value, time))
        replica.record(log, LabelsEntry(new_accounts, labels, flags))
        audit.append(log.transaction, entry)
    return new_accounts


def check(replica: "Replica", accounts: list[AccountSpec], reports: list[LabelSpec]) -> None:
    """Raises if any of them would be refused."""
    for account in accounts:
        _features(account, replica.setup.features)
    for report in reports:
        _known_at(replica, report.time, f"labels: the time of {report.node!r}")


def _known_at(replica: "Replica", given: Time | None, place: str) -> float:
    from oddnodes.service.monitoring.intake import latest_allowed

    setup, clock = replica.setup, replica.running.clock
    time = clock if given is None else read_time(given, setup.conventions.unit, place)
    if time > latest_allowed(setup, clock):
        raise InvalidInputError(f"{place}: this is far in the future.")
    return time


def _features(account: AccountSpec, kinds: dict[str, str]) -> dict[str, float | str | None]:
    features = dict(account.features)
    for name, value in features.items():
        if name not in kinds:
            known = ", ".join(list(kinds)[:20]) or "no features"
            raise InvalidInputError(
                f"features: the history has no `{name}`. It has {known}. To add a feature, upload"
                " it with the history and fit again."
            )
        if value is not None:
            try:
                features[name] = _as_kind(value, kinds[name])
            except (ValueError, InvalidInputError):
                raise InvalidInputError(
                    f"features: `{name}` of {account.node!r} must be a {kinds[name]}."
                ) from None
    return features


def _as_kind(value: float | str, kind: str) -> float | str:
    if kind == "text":
        return value if isinstance(value, str) else f"{value:.15g}"
    number = (
        read_time(value, "seconds", "")
        if kind == "date" and isinstance(value, str)
        else float(value)
    )
    if abs(number) < float("inf"):
        return number
    raise ValueError(value)
