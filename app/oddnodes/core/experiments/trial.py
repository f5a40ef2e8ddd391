"""Seeded trials: plant anomalies amid noise, and see which rankings find them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from oddnodes.core.change.contrast import contrast_graphs
from oddnodes.core.change.options import MERGES, ComparisonOptions
from oddnodes.core.change.selection import list_metrics, top_findings
from oddnodes.core.experiments.draft import TYPES, Draft
from oddnodes.core.experiments.generators import generate
from oddnodes.core.experiments.noise import add_noise
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.experiments.perturbations import perturb
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Plain

Scorer = Callable[[Graph], Floats]
CURVES = ("precision_at_k", "recall_at_k")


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
) -> Plain:
    """Metrics for every ranking, and for each scorer of the later graph's nodes."""
    before, after, types = make_trial(options, base, number)
    contrast, _, _ = contrast_graphs(before, after, comparison_options(options))
    planted = np.bincount(types, minlength=len(TYPES))
    kinds = np.flatnonzero(planted[1:]) + 1

    def judged(scores: Array, above: float) -> Plain:
        top = top_findings(scores, options.top_k, above)
        found = np.bincount(types[top], minlength=len(TYPES))
        by_type = {TYPES[kind]: int(found[kind]) for kind in kinds}
        return list_metrics(types > 0, scores, options.top_k, above) | {"found": by_type}

    # A measure that is undefined in this trial finds nothing.
    nothing = np.zeros(len(types))
    names = ["surprise", *MERGES, *options.chosen_measures]
    results = {name: judged(contrast.scores.get(name, nothing), 0) for name in names}
    results |= {name: judged(score(after), -np.inf) for name, score in (scorers or {}).items()}
    return {
        "base_rate": float(np.mean(types > 0)),
        "planted": {TYPES[kind]: int(planted[kind]) for kind in kinds},
        "results": results,
    }


def summarise(trials: Iterable[Plain]) -> Plain:
    """Means and spreads over one or more trials. Recall by type is at `top_k`, over all trials."""
    base_rate = _Moments()
    planted: Counter[str] = Counter()
    found: dict[str, Counter[str]] = defaultdict(Counter)
    figures: dict[str, dict[str, _Moments]] = defaultdict(lambda: defaultdict(_Moments))
    for trial in trials:
        base_rate.add(trial["base_rate"])
        planted.update(trial["planted"])
        for name, run in trial["results"].items():
            found[name].update(run["found"])
            for figure in ("average_precision", *CURVES):
                figures[name][figure].add(run[figure])
    totals = {kind: planted[kind] for kind in TYPES if kind in planted}
    results = {
        name: {
            "average_precision": of["average_precision"].result(),
            **{curve: of[curve].result()["mean"] for curve in CURVES},
            **{f"{curve}_sd": of[curve].result()["sd"] for curve in CURVES},
            "recall_by_type": {kind: found[name][kind] / total for kind, total in totals.items()},
        }
        for name, of in figures.items()
    }
    return {"base_rate": base_rate.result()["mean"], "planted": totals, "results": results}


class _Moments:
    """Welford's running mean and spread of a number or a list, so that trials need not be held."""

    def __init__(self) -> None:
        self.count, self.mean, self.squares = 0, np.zeros(()), np.zeros(())

    def add(self, value: float | list[float]) -> None:
        self.count += 1
        step = np.subtract(value, self.mean)
        self.mean = self.mean + step / self.count
        self.squares = self.squares + step**2 * (1 - 1 / self.count)

    def result(self) -> Plain:
        sd = np.sqrt(self.squares / max(self.count - 1, 1))
        return {"mean": self.mean.tolist(), "sd": sd.tolist()}
