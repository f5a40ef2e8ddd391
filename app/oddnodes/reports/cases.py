"""A monitor's queue, and a case as one page."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from oddnodes.reports.charts.sequence import sequence_charts
from oddnodes.reports.links import Links
from oddnodes.reports.rendering import render
from oddnodes.service.monitoring.specs import DecisionSpec
from oddnodes.service.pages import CaseInFull, Queue


@dataclass(frozen=True)
class Refused:
    """A decision that was not kept. The form shows it again, so that no note is lost."""

    decision: DecisionSpec
    reason: str


def queue_page(queue: Queue) -> str:
    return render(
        "monitor",
        Links(queue.monitor.id),
        query={"status": queue.status, "offset": queue.offset},
        monitor=queue.monitor,
        listed=queue.listed,
    )


def case_page(
    file: CaseInFull, token_for: Callable[[str], str], refused: Refused | None = None
) -> str:
    received: dict[str | None, float] = defaultdict(float)
    sent: dict[str | None, float] = defaultdict(float)
    for transfer in file.transfers:
        received[transfer.target] += transfer.weight or 0
        sent[transfer.source] += transfer.weight or 0
    return render(
        "case",
        Links(file.case.owner_id),
        file=file,
        weighted=any(transfer.weight is not None for transfer in file.transfers),
        received=received,
        sent=sent,
        sequences=sequence_charts(file.transfers),
        token=token_for(file.case.id),
        refused=refused,
    )
