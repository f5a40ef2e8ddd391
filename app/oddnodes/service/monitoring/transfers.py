"""Sending transfers to a monitor, and reading them back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from oddnodes.core.monitoring.entries import Setup
from oddnodes.core.reasons.reason import Reason
from oddnodes.errors import InvalidInputError
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.monitoring.specs import TransferSpec, TransfersSpec
from oddnodes.service.monitoring.times import read_times

if TYPE_CHECKING:
    from oddnodes.service.monitoring.intake import Incoming

_MOST_ATTRIBUTES = 100


class TransferScore(TypedDict):
    """As it stood on arrival. A case may take a transfer in later."""

    id: str
    score: float
    alert: bool
    case_id: str | None
    reasons: NotRequired[list[Reason]]


@dataclass(frozen=True)
class TransferScores:
    model_id: str
    scores: list[TransferScore]


@use_case(Role.SCORE)
def send(call: Call, monitor_id: str, spec: TransfersSpec) -> TransferScores:
    from oddnodes.service.monitoring import intake
    from oddnodes.service.monitoring.replica import replica_of

    replica = replica_of(call.service, monitor_id)
    incoming = _as_columns(spec.transfers, replica.setup)
    receipt = intake.take(
        replica,
        incoming,
        lambda detail: call.entry("score", monitor_id, detail),
        explain=spec.explain,
    )
    rows: list[TransferScore] = [
        {"id": transfer_id, "score": score, "alert": False, "case_id": None}
        for transfer_id, score in zip(incoming.id, receipt.scores, strict=True)
    ]
    for row, case in receipt.cases.items():
        rows[row].update({"alert": True, "case_id": str(CaseKey(monitor_id, case))})
    if spec.explain:
        from oddnodes.service.monitoring.reasons import reasons_for

        found = reasons_for(replica, incoming.id, with_labels=call.caller.sees_labels)
        for answer, reasons in zip(rows, found, strict=True):
            answer["reasons"] = reasons
    return TransferScores(receipt.model_id, rows)


def _as_columns(transfers: list[TransferSpec], setup: Setup) -> "Incoming":
    from oddnodes.service.monitoring.intake import Incoming

    source = [one.get("source") or None for one in transfers]
    target = [one.get("target") or None for one in transfers]
    weight = [one.get("weight") for one in transfers]
    if None in source and (None, None) in (ends := list(zip(source, target, strict=True))):
        raise InvalidInputError(
            f"transfers[{ends.index((None, None))}]: give `source` or `target`."
        )
    if setup.weighted and None in weight:
        raise InvalidInputError(
            f"transfers[{weight.index(None)}].weight: the history has amounts; give one."
        )
    times = read_times(
        [one["time"] for one in transfers], setup.conventions.unit, "transfers[{}].time"
    )
    attributes: dict[str, list[str | None]] = {}
    spelled = {name.casefold(): name for name in setup.attributes}

    def note(row: int, name: str, value: str | bool | None) -> None:
        if (column := attributes.get(name)) is None:
            name = name if name in setup.attributes else spelled.get(name.casefold(), name)
            column = attributes.setdefault(name, [None] * len(transfers))
            if len(attributes) > _MOST_ATTRIBUTES:
                raise InvalidInputError(
                    f"A call has at most {_MOST_ATTRIBUTES} kinds of attribute."
                )
        column[row] = str(value).lower() if isinstance(value, bool) else value or None

    for row, one in enumerate(transfers):
        if given := one.get("attributes"):
            for name, value in given.items():
                note(row, name, value)
        if currency := one.get("currency"):
            note(row, setup.currency_attribute, currency)
        if setup.rates and (amount := weight[row]) is not None:
            weight[row] = amount * _rate(setup, currency, row)
    weight = weight if setup.weighted else [None] * len(transfers)
    ids = [one["id"] for one in transfers]
    return Incoming(ids, source, target, weight, list(times), attributes=attributes)


def _rate(setup: Setup, currency: str | None, row: int) -> float:
    """As the history's amounts were converted."""
    rates = setup.rates
    if currency and currency.upper() in rates:
        return rates[currency.upper()]
    if not currency and list(rates.values()) == [1]:
        return 1.0
    raise InvalidInputError(
        f"transfers[{row}].currency: give one that the history has a rate for:"
        f" {', '.join(sorted(rates))}."
    )
