"""Changing a monitor's model or its challenger. Calls go on while the new state is built."""

from dataclasses import dataclass, replace
from typing import Literal

from oddnodes.core.monitoring.entries import Lane, ModelEntry, Setup
from oddnodes.core.types import Progress
from oddnodes.errors import ConflictError
from oddnodes.service import graphs, resources, transfer_scores
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.store import audit
from oddnodes.store.resources import Resource

LaneRole = Literal["champion", "challenger"]

_ATTEMPTS = 5


@dataclass(frozen=True)
class ChangeoverRequest:
    monitor_id: str
    role: LaneRole
    model_id: str
    cases_per_day: float | None = None


@use_case()
def create(call: Call, asked: ChangeoverRequest) -> Resource:
    service = call.service

    def plan() -> resources.Plan:
        monitor = resources.get_ready(service, "monitors", asked.monitor_id)
        model = resources.get_ready(service, "models", asked.model_id)
        transfer_scores.require_timeline(service, model)
        return resources.Plan(replace(asked, model_id=model.id), [monitor, model])

    return resources.create(call, "changeovers", asked, plan)


@use_case()
def withdraw_challenger(call: Call, monitor_id: str) -> None:
    """Every server then loads the checkpoint again, and leaves the challenger's part out."""
    logs = call.service.store.monitors
    with logs.locked(resources.get_ready(call.service, "monitors", monitor_id).id) as log:
        setup = logs.head(monitor_id).setup
        if setup.challenger:
            log.change_setup(replace(setup, challenger=None))
        audit.append(log.transaction, call.entry("withdraw_challenger", monitor_id, {}))


def run(service: Service, job: Resource, task: int, progress: Progress) -> Outcome:
    for _ in range(_ATTEMPTS):
        if _attempt(service, job, progress):
            return Outcome({}, {})
    raise ConflictError("Other requests are changing this monitor's models. Try again.")


def _attempt(service: Service, job: Resource, progress: Progress) -> bool:
    from oddnodes.service.monitoring import building
    from oddnodes.service.monitoring.checkpoints import Checkpoints

    request, logs = ChangeoverRequest(**job.request), service.store.monitors
    monitor = resources.get_ready(service, "monitors", request.monitor_id)
    head = logs.head(monitor.id)
    history = graphs.load(service, head.setup.graph_id)
    cases_per_day = request.cases_per_day or head.setup.cases_per_day

    def prepared(lane: Lane | None, role: LaneRole) -> tuple[building.Candidate, Lane]:
        kept = lane if role != request.role else None
        candidate = building.Candidate(
            service, kept.model_id if kept else request.model_id, history,
            lambda done, stage: progress(done / 2, stage), head.setup.stand_ins,
        )  # fmt: skip
        if kept and cases_per_day == head.setup.cases_per_day:
            return candidate, kept
        return candidate, candidate.lane(cases_per_day)

    champion, lane = prepared(head.setup.champion, "champion")
    setup = replace(head.setup, cases_per_day=cases_per_day, champion=lane, challenger=None)
    challenger, shadow = None, head.setup.challenger
    # A challenger that is promoted leaves the shadow.
    if request.role == "challenger" or (shadow and shadow.model_id != request.model_id):
        challenger, lane = prepared(shadow, "challenger")
        setup = replace(setup, challenger=lane)
    running = building.after_history(setup, history, champion, challenger)
    checkpoints = Checkpoints(service, monitor)
    rebuild = building.Rebuild(service, checkpoints, checkpoints.bare(head.checkpoint), running)
    for _ in range(_ATTEMPTS):
        for _ in range(2):  # the second pass takes what came in during the first
            rebuild.follow(monitor.id, lambda done, stage: progress(0.5 + 0.45 * done, stage))
        checkpoint = rebuild.save(history)
        with logs.locked(monitor.id) as log:
            if log.position.generation != head.position.generation:
                break
            if not service.store.resources.is_unfinished(job.id):
                raise ConflictError(f"{job.id} has been cancelled or deleted.")
            if not checkpoints.register(log, checkpoint):
                continue
            next_transfer, clock = logs.end(monitor.id) or (
                setup.history_transfers,
                setup.history_end,
            )
            log.append(ModelEntry(setup.champion.cutoffs), next_transfer, clock)
            log.change_setup(_begun(setup, next_transfer))
        checkpoints.tidy()
        return True
    checkpoints.tidy()  # after an erasure, the files that were just written name its accounts
    return False


def _begun(setup: Setup, next_transfer: int) -> Setup:
    """New lanes start here."""
    champion, challenger = (
        lane and replace(lane, since=lane.since or next_transfer)
        for lane in (setup.champion, setup.challenger)
    )
    return replace(setup, champion=champion or setup.champion, challenger=challenger)
