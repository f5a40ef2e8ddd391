"""Experiments: seeded trials, run in batches that any worker can take."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from oddnodes.core.change.pictures import Pictures
from oddnodes.core.experiments.summary import ExperimentSummary, TrialResult, summarise
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Progress
from oddnodes.errors import LimitError, NotFoundError
from oddnodes.service import graphs, models, resources, workspaces
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, Outcome, Service
from oddnodes.service.specs import ExperimentSpec
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    from oddnodes.core.experiments.trial import Scorer

TrialPart = Literal["before", "after", "truth"]

_MOST_BATCHES = 16


@use_case()
def create(call: Call, spec: ExperimentSpec) -> Resource:
    service = call.service
    if spec.trials > (most := service.settings.max_trials):
        raise LimitError(f"trials: ODDNODES_MAX_TRIALS allows at most {most:,}.")
    if spec.graph_id is None and spec.generator.nodes > (most := service.settings.max_nodes):
        raise LimitError(f"generator.nodes: ODDNODES_MAX_NODES allows at most {most:,}.")
    asked = spec.model_dump(mode="json")

    def plan() -> resources.Plan:
        base = [resources.get_ready(service, "graphs", spec.graph_id)] if spec.graph_id else []
        tried = [resources.get_ready(service, "models", model) for model in spec.model_ids]
        request = asked | {"model_ids": list(dict.fromkeys(model.id for model in tried))}
        return resources.Plan(request, base + tried, tasks=min(spec.trials, _MOST_BATCHES))

    return resources.create(call, "experiments", asked, plan)


def run(service: Service, resource: Resource, task: int, progress: Progress) -> Outcome | None:
    """Run one batch. Whichever batch ends last sums the experiment up."""
    from oddnodes.core.experiments.trial import first_trial_pictures, run_trial

    spec, trials = ExperimentSpec(**resource.request), service.store.trials
    with ExitStack() as held:
        batch = set(range(task, spec.trials, _MOST_BATCHES))
        if service.settings.cluster:  # one batch would not fill it, so the first takes all
            held.enter_context(service.store.locks.take(f"experiments/{resource.id}/trials"))
            batch = set(range(spec.trials))
        base = base_graph(service, spec)
        scorers = {model_id: _scorer(service, model_id) for model_id in spec.model_ids}
        workspace = held.enter_context(workspaces.of_job(service, progress))
        numbers = sorted(batch - trials.numbers(resource.id))
        results = workspace.map(partial(run_trial, spec, base, scorers=scorers), numbers)
        for number, result in zip(numbers, results, strict=True):
            trials.add(resource.id, number, to_plain(result))
            done = trials.count(resource.id)
            progress(done / spec.trials, f"{done} of {spec.trials} trials")
    if trials.count(resource.id) < spec.trials:
        return None
    drawn = service.store.files.write(resource, to_plain(first_trial_pictures(spec, base)))
    stored = (from_plain(TrialResult, result) for result in trials.results(resource.id))
    return Outcome(summarise(stored), {"pictures": drawn})


def summary(experiment: Resource) -> ExperimentSummary:
    return from_plain(ExperimentSummary, experiment.summary)


def pictures(service: Service, experiment: Resource) -> Pictures:
    """Of the first trial."""
    return from_plain(Pictures, service.store.load(experiment, "pictures"))


def base_graph(service: Service, spec: ExperimentSpec) -> Graph | None:
    return graphs.load(service, spec.graph_id) if spec.graph_id else None


@use_case(Role.ANALYST)
def export_trial(call: Call, experiment_id: str, number: int, part: TrialPart) -> Download:
    experiment = resources.read(call, "experiments", experiment_id, trial=number, part=part)
    chunks = _trial_csv(call.service, experiment, number, part)
    return Download(f"{experiment.id}-{number}-{part}", "csv", chunks)


def _trial_csv(
    service: Service, experiment: Resource, number: int, part: TrialPart
) -> Iterator[bytes]:
    """A trial follows from the seed and its number, so it is made again instead of being kept."""
    from oddnodes.core.experiments.trial import make_trial
    from oddnodes.service import exports

    spec = ExperimentSpec(**experiment.request)
    if not 0 <= number < spec.trials:
        raise NotFoundError(f"The trials of {experiment.id} are 0 to {spec.trials - 1}.")
    trial = make_trial(spec, base_graph(service, spec), number)
    if part != "truth":
        return exports.as_csv(exports.edge_tables(getattr(trial, part)))
    columns = {"node": np.arange(trial.after.node_count), "type": trial.type_names()}
    return exports.encode(exports.node_table(trial.after.ids, columns), "csv")


def _scorer(service: Service, model_id: str) -> "Scorer":
    from oddnodes.core.experiments.trial import Scored

    model = resources.get_ready(service, "models", model_id)
    scores_of = models.family(model).scorer(models.load(service, model))
    # A detector of transfers gives each account its best transfer's score.
    threshold = model.summary.get("transfer_threshold") or model.summary["threshold"]

    def score(graph: Graph) -> Scored:
        scores = scores_of(graph)
        return Scored(scores, scores >= threshold)

    return score
