"""Starting a monitor."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.monitoring.entries import Setup
from oddnodes.core.types import Progress
from oddnodes.errors import ConflictError, InvalidInputError
from oddnodes.service import bases, graphs, models, resources, transfer_scores
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.descriptions.monitors import WebhookState
from oddnodes.service.monitoring import webhooks
from oddnodes.service.monitoring.specs import MonitorSpec
from oddnodes.service.specs import parse_model_spec
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    from oddnodes.service.monitoring.building import Candidate


@dataclass(frozen=True)
class MonitorRequest:
    """The webhook is left out, since requests are shown to analysts and go into the audit trail."""

    model_id: str
    graph_id: str
    name: str | None
    cases_per_day: float | None


@use_case()
def create(call: Call, spec: MonitorSpec) -> tuple[Resource, WebhookState | None]:
    service = call.service
    webhook = webhooks.checked(service, spec.webhook) if spec.webhook else None

    def plan() -> resources.Plan:
        if spec.model_id:
            model = resources.get_ready(service, "models", spec.model_id)
            transfer_scores.require_timeline(service, model)
        else:
            _check_dated(resources.get_ready(service, "graphs", spec.graph_id or ""))
            fit = parse_model_spec({"graph_id": spec.graph_id, "detector": "timeline"})
            model = models.create(Call(service, call.caller), fit)
        graph = resources.get_ready(service, "graphs", spec.graph_id or model.request["graph_id"])
        request = MonitorRequest(model.id, graph.id, spec.name, spec.cases_per_day)
        return resources.Plan(request, [model, graph])

    monitor = resources.create(call, "monitors", spec, plan)
    if webhook is None:
        return monitor, None
    if not (kept := service.store.outbox.webhook(monitor.id)):  # else this is a retry
        webhooks.keep(call, monitor.id, webhook)
    return monitor, webhooks.with_secret(service, monitor.id, kept or webhook)


def run(service: Service, monitor: Resource, task: int, progress: Progress) -> Outcome:
    from oddnodes.service.monitoring import building
    from oddnodes.service.monitoring.checkpoints import Checkpoints, Snapshot

    request = MonitorRequest(**monitor.request)
    _await_fit(service, request.model_id, progress)
    history = graphs.load(service, request.graph_id)
    _check_end(history)
    champion = building.Candidate(
        service, request.model_id, history, lambda done, stage: progress(0.7 + done / 5, stage)
    )
    progress(0.9, "setting the threshold")
    setup = _setup(service, request, history, champion)
    snapshot = Snapshot.of(building.after_history(setup, history, champion), 0)
    progress(0.95, "saving the state")
    checkpoints = Checkpoints(service, monitor)
    checkpoint = building.with_history_ids(checkpoints, checkpoints.first(champion.scores), history)
    checkpoint = checkpoints.with_state(checkpoint, snapshot)
    service.store.monitors.start(monitor.id, setup, checkpoint)
    return Outcome({}, checkpoint.files)


def _setup(
    service: Service, request: MonitorRequest, history: Graph, champion: "Candidate"
) -> Setup:
    from oddnodes.core.monitoring.budget import default_cases_per_day

    transfers, graph = history.transfers, resources.get(service, "graphs", request.graph_id)
    cases_per_day = request.cases_per_day or default_cases_per_day(len(transfers), champion.days)
    lane = champion.lane(cases_per_day)
    attributes = [each.name for each in transfers.attributes]
    currency = graph.summary["read"].get("edges", {}).get("columns", {}).get("currency")
    kinds = dict.fromkeys(history.feature_names, "number")
    kinds |= dict.fromkeys(history.categories, "text") | dict.fromkeys(
        history.date_features, "date"
    )
    return Setup(
        graph_id=graph.id,
        history_transfers=len(transfers),
        history_end=float(np.nanmax(transfers.time)),
        conventions=champion.conventions,
        weighted=bool(len(transfers.amount)),
        attributes=attributes,
        features=kinds,
        has_own_ids=bool(len(transfers.ids.text)),
        currency_attribute=currency if currency in attributes else "currency",
        rates=bases.currency_rates(service, graph),
        cases_per_day=cases_per_day,
        first_cutoffs=lane.cutoffs,
        champion=lane,
    )


def _check_dated(graph: Resource) -> None:
    """Else a failed model would be left behind."""
    if graph.summary["time_unit"] != "seconds" or not graph.summary["directed"]:
        raise InvalidInputError(
            "graph_id: a monitor needs directed transfers with dates. Where times are steps, fit"
            " `timeline` with the option `step_seconds`, and give its `model_id`."
        )


def _check_end(history: Graph) -> None:
    """One mistyped year would stop the monitor's clock, and make every real transfer late."""
    from oddnodes.core.monitoring.budget import usual_span
    from oddnodes.service.monitoring.intake import latest_real_time

    times = history.transfers.time
    last = int(np.nanargmax(times))
    if history.time_unit == "seconds" and times[last] > max(
        latest_real_time(), usual_span(times)[1]
    ):
        raise InvalidInputError(
            f"Transfer {history.transfers.ids[last]!r} of the history has a `time` far in the"
            " future. Correct it, or leave it out: make a graph with `base` and `until`."
        )


def _await_fit(service: Service, model_id: str, progress: Progress) -> None:
    while not (model := resources.get(service, "models", model_id)).finished:
        progress(0.7 * model.progress, model.stage)
        time.sleep(0.05)
    if model.status != "ready":
        raise resources.error_of(model) or ConflictError(f"The fit, {model.id}, was cancelled.")
