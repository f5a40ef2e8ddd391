"""What each trial found, and the means over an experiment's trials."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from oddnodes.core.types import Array


@dataclass(frozen=True)
class Judged:
    """One ranking in one trial. The counts are of planted accounts, by type."""

    average_precision: float
    precision_at_k: list[float]
    recall_at_k: list[float]
    found: dict[str, int]  # among the top `top_k`
    found_among_planted: dict[str, int] = field(default_factory=dict)  # as many as were planted
    alerted: dict[str, int] = field(default_factory=dict)  # only a model has a threshold


@dataclass(frozen=True)
class TrialResult:
    base_rate: float
    planted: dict[str, int]
    results: dict[str, Judged]


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


@dataclass(frozen=True)
class RankingResult:
    """Means over the trials. Each share by type is of that type's accounts in all trials."""

    average_precision: Spread
    precision_at_k: list[float]
    recall_at_k: list[float]
    precision_at_k_sd: list[float]
    recall_at_k_sd: list[float]
    recall_by_type: dict[str, float]  # among the top `top_k`
    found_by_type: dict[str, float] = field(default_factory=dict)  # among as many as were planted
    alerted_by_type: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ExperimentSummary:
    base_rate: float
    planted: dict[str, int]
    results: dict[str, RankingResult]


def summarise(trials: Iterable[TrialResult]) -> ExperimentSummary:
    base_rate = _Moments()
    planted: Counter[str] = Counter()
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for trial in trials:
        base_rate.add(trial.base_rate)
        planted.update(trial.planted)
        for name, judged in trial.results.items():
            tallies[name].add(judged)
    results = {name: tally.result(planted) for name, tally in tallies.items()}
    return ExperimentSummary(float(base_rate.mean), dict(planted), results)


class _Moments:
    """Welford's running mean and spread of a number or a list, so that trials need not be held."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Array = np.zeros(())
        self.squares: Array = np.zeros(())

    def add(self, value: ArrayLike) -> None:
        self.count += 1
        step = np.subtract(value, self.mean)
        self.mean = self.mean + step / self.count
        self.squares = self.squares + step**2 * (1 - 1 / self.count)

    @property
    def sd(self) -> Array:
        return np.sqrt(self.squares / max(self.count - 1, 1))


class _Tally:
    def __init__(self) -> None:
        self.average_precision, self.precision, self.recall = _Moments(), _Moments(), _Moments()
        self.found: Counter[str] = Counter()
        self.found_among_planted: Counter[str] = Counter()
        self.alerted: Counter[str] = Counter()

    def add(self, judged: Judged) -> None:
        self.average_precision.add(judged.average_precision)
        self.precision.add(judged.precision_at_k)
        self.recall.add(judged.recall_at_k)
        self.found.update(judged.found)
        self.found_among_planted.update(judged.found_among_planted)
        self.alerted.update(judged.alerted)

    def result(self, planted: Counter[str]) -> RankingResult:
        def shares(counts: Counter[str]) -> dict[str, float]:
            return {kind: counts[kind] / total for kind, total in planted.items() if kind in counts}

        overall = self.average_precision
        return RankingResult(
            average_precision=Spread(float(overall.mean), float(overall.sd)),
            precision_at_k=self.precision.mean.tolist(),
            recall_at_k=self.recall.mean.tolist(),
            precision_at_k_sd=self.precision.sd.tolist(),
            recall_at_k_sd=self.recall.sd.tolist(),
            recall_by_type=shares(self.found),
            found_by_type=shares(self.found_among_planted),
            alerted_by_type=shares(self.alerted),
        )
