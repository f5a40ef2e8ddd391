"""Seeded trials: plant anomalies amid noise, and see which rankings find them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddnodes.core.change.comparison import compare_graphs
from oddnodes.core.change.contrast import contrast_graphs
from oddnodes.core.change.options import MERGES, ComparisonOptions
from oddnodes.core.change.pictures import MOST_FINDINGS, Pictures, pictures_of
from oddnodes.core.change.rows import surprising_rows
from oddnodes.core.change.selection import list_metrics, top_findings
from oddnodes.core.experiments.draft import Draft
from oddnodes.core.experiments.generators import generate
from oddnodes.core.experiments.noise import add_noise
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.experiments.perturbations import perturb
from oddnodes.core.experiments.planted import TYPES
from oddnodes.core.experiments.summary import Judged, TrialResult
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats


class Scored(NamedTuple):
    """A model's verdict on each account of a graph."""

    scores: Floats
    alerts: Array


Scorer = Callable[[Graph], Scored]


class Trial(NamedTuple):
    """`after` has every node of `before`. Both keep the base's features, labels and times."""

    before: Graph
    after: Graph
    types: Array  # for each node of `after`, a place in TYPES; 0 is "normal"

    def type_names(self) -> Array:
        return np.array(TYPES, object)[self.types]


def make_trial(options: ExperimentOptions, base: Graph | None, number: int) -> Trial:
    """The same options, base and number always give the same trial."""
    rng = np.random.default_rng([number, options.seed])
    draft = Draft(base or generate(options.generator, rng), rng)
    before = add_noise(draft, options.noise)
    perturb(draft, options.scenario, options.perturbation)
    return Trial(before, *draft.finish())


def comparison_options(options: ExperimentOptions) -> ComparisonOptions:
    return ComparisonOptions(measures=options.measures, top_k=options.top_k, seed=options.seed)


def run_trial(
    options: ExperimentOptions,
    base: Graph | None,
    number: int,
    scorers: Mapping[str, Scorer] | None = None,
) -> TrialResult:
    """Metrics for every ranking, and for each scorer of the later graph's nodes."""
    before, after, types = make_trial(options, base, number)
    contrast, _, _ = contrast_graphs(before, after, comparison_options(options))
    is_planted = types > 0
    kinds = np.unique(types[is_planted]).tolist()

    def by_type(nodes: Array) -> dict[str, int]:
        counts = np.bincount(types[nodes], minlength=len(TYPES))
        return {TYPES[kind]: int(counts[kind]) for kind in kinds}

    def judged(scores: Array, above: float) -> Judged:
        metrics = list_metrics(is_planted, scores, options.top_k, above)
        return Judged(
            average_precision=metrics.average_precision or 0,
            precision_at_k=metrics.precision_at_k,
            recall_at_k=metrics.recall_at_k or [],
            found=by_type(top_findings(scores, options.top_k, above)),
            found_among_planted=by_type(top_findings(scores, int(is_planted.sum()), above)),
        )

    # A measure that is undefined in this trial finds nothing.
    nothing = np.zeros(len(types))
    names = ["surprise", *MERGES, *options.chosen_measures]
    results = {name: judged(contrast.scores.get(name, nothing), 0) for name in names}
    for name, score in (scorers or {}).items():
        scores, alerts = score(after)
        results[name] = replace(judged(scores, -np.inf), alerted=by_type(alerts))
    return TrialResult(float(is_planted.mean()), by_type(is_planted), results)


def first_trial_pictures(options: ExperimentOptions, base: Graph | None) -> Pictures:
    before, after, types = make_trial(options, base, 0)
    result = next(compare_graphs(before, after, comparison_options(options)))
    top = surprising_rows(result, (before, after), 0, MOST_FINDINGS)

    def planted(node: str) -> str | None:
        kind = types[after.ids.find(node)]
        return TYPES[kind] if kind else None

    return pictures_of(result, top, (before, after), options.top_k, planted)
