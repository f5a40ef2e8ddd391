"""A monitor's model and its challenger, side by side on the transfers that both have scored."""

from dataclasses import dataclass

import numpy as np

from oddnodes.core.monitoring.entries import LabelsEntry, Lane, TransfersEntry
from oddnodes.core.types import Array
from oddnodes.errors import NotFoundError
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case

_MOST_TRANSFERS = 500_000
_MOST_LISTED = 20


@dataclass(frozen=True)
class Disagreement:
    id: str
    champion_score: float
    challenger_score: float


@dataclass(frozen=True)
class Contender:
    model_id: str
    threshold: float
    alerts: int
    cases_opened: int  # before any merging
    illicit_alerts: int
    licit_alerts: int
    average_precision: float | None  # on the judged transfers
    only_here: list[Disagreement]  # its best alerts that the other did not raise


@dataclass(frozen=True)
class SideBySide:
    """Decisions are made on the champion's cases, so those on judged transfers favour it."""

    monitor_id: str
    transfers: int
    illicit_transfers: int
    licit_transfers: int
    shared_alerts: int
    rank_correlation: float | None
    champion: Contender
    challenger: Contender


@use_case(Role.ANALYST)
def compare(call: Call, monitor_id: str) -> SideBySide:
    from scipy.stats import spearmanr

    from oddnodes.core.learning.metrics import average_precision

    logs = call.service.store.monitors
    head = logs.head(resources.read(call, "monitors", monitor_id, part="challenger").id)
    champion, challenger = head.setup.champion, head.setup.challenger
    if challenger is None:
        raise NotFoundError(f"No challenger is set. Use PUT /v1/monitors/{monitor_id}/challenger.")
    stop = (logs.end(monitor_id) or (0,))[0]
    first = max(challenger.since, champion.since, stop - _MOST_TRANSFERS)
    ids: list[str] = []
    scores: tuple[list[float], ...] = ([], [])
    cases: tuple[dict[int, int], ...] = ({}, {})
    judged: dict[int, int] = {}
    for _, next_transfer, entry in logs.since(monitor_id, first, head.position.sequence):
        call.stop_if_abandoned()
        if isinstance(entry, LabelsEntry):
            judged |= {
                one.transfer - first: one.value for one in entry.flags if one.transfer >= first
            }
        elif isinstance(entry, TransfersEntry) and entry.challenger:
            first = first if ids else next_transfer - len(entry.batch)
            for side, answers in enumerate((entry.answers, entry.challenger)):
                scores[side].extend(answers.score)
                cases[side].update({len(ids) + row: case for row, case in answers.case.items()})
            flags = enumerate(entry.batch.flag, len(ids))
            judged |= {row: flag for row, flag in flags if flag is not None}
            ids += entry.batch.id
    rows, values = np.array(list(judged), int), np.array(list(judged.values()), np.int8)

    def contender(lane: Lane, side: int) -> Contender:
        own: Array = np.array(scores[side])
        alone = sorted(cases[side].keys() - cases[1 - side].keys(), key=lambda row: -own[row])
        outcomes = [judged.get(row) for row in cases[side]]
        return Contender(
            lane.model_id,
            lane.cutoffs.threshold,
            alerts=len(cases[side]),
            cases_opened=sum(case == first + row for row, case in cases[side].items()),
            illicit_alerts=outcomes.count(1),
            licit_alerts=outcomes.count(0),
            average_precision=average_precision(values, own[rows])
            if len(set(values)) == 2
            else None,
            only_here=[
                Disagreement(ids[row], scores[0][row], scores[1][row])
                for row in alone[:_MOST_LISTED]
            ],
        )

    varied = all(len(set(side)) > 1 for side in scores)
    return SideBySide(
        monitor_id,
        transfers=len(ids),
        illicit_transfers=int(values.sum()),
        licit_transfers=int((values == 0).sum()),
        shared_alerts=len(cases[0].keys() & cases[1].keys()),
        rank_correlation=float(spearmanr(*scores).statistic) if varied else None,
        champion=contender(champion, 0),
        challenger=contender(challenger, 1),
    )
