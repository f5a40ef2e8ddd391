"""Seeded trials: plant anomalies amid noise, and see which rankings find them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from app.core.change.contrast import contrast_graphs
from app.core.change.options import ComparisonOptions
from app.core.change.selection import list_metrics, top_findings
from app.core.graph import Graph
from app.core.synthetic.draft import TYPES, Draft
from app.core.synthetic.generators import generate
from app.core.synthetic.noise import add_noise
from app.core.synthetic.options import ExperimentOptions
from app.core.synthetic.perturbations import perturb
from app.core.types import Array, Floats, Plain

Scorer = Callable[[Graph], Floats]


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
    nothing = dict.fromkeys(options.chosen_measures, np.zeros(len(types)))
    results = {
        name: judged(scores, 0)
        for name, scores in (contrast.scores | nothing | contrast.scores).items()
    }
    results |= {name: judged(score(after), -np.inf) for name, score in (scorers or {}).items()}
    return {
        "base_rate": float(np.mean(types > 0)),
        "planted": {TYPES[kind]: int(planted[kind]) for kind in kinds},
        "results": results,
    }


def summarise(trials: Iterable[Plain]) -> Plain:
    """Means and spreads over one or more trials. Recall by type is at `top_k`, over all trials."""
    trials = list(trials)
    planted = _added(trial["planted"] for trial in trials)
    results = {}
    for name in trials[0]["results"]:
        runs = [trial["results"][name] for trial in trials]
        mean, sd = _mean_and_sd([run["average_precision"] for run in runs])
        result: Plain = {"average_precision": {"mean": mean, "sd": sd}}
        for curve in ("precision_at_k", "recall_at_k"):
            result[curve], result[f"{curve}_sd"] = _mean_and_sd([run[curve] for run in runs])
        found = _added(run["found"] for run in runs)
        result["recall_by_type"] = {kind: found[kind] / planted[kind] for kind in planted}
        results[name] = result
    base_rate = float(np.mean([trial["base_rate"] for trial in trials]))
    return {"base_rate": base_rate, "planted": planted, "results": results}


def _added(counts: Iterable[Plain]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for count in counts:
        total.update(count)
    return {kind: total[kind] for kind in TYPES if kind in total}


def _mean_and_sd(values: list[Any]) -> tuple[Any, Any]:
    table = np.array(values)
    return table.mean(axis=0).tolist(), table.std(axis=0, ddof=len(values) > 1).tolist()
