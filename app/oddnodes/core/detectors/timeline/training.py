"""Fitting the two stages on samples of a feed, so that no whole table of columns ever exists."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.columns import PLACE, Column
from oddnodes.core.detectors.timeline.examples import (
    CLEAN,
    FLAGGED,
    FOLDS,
    LEFT_OUT,
    PLANTED,
    SUSPECT,
    UNKNOWN,
    Examples,
    planted_need,
    supervision,
)
from oddnodes.core.detectors.timeline.model import (
    FIRST_SCORE,
    STRUCTURING,
    Stage,
    TimelineModel,
    tabulate,
)
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.thresholds import (
    BEGINS_FROM,
    structuring_floor,
    weighted_quantile,
)
from oddnodes.core.learning.boosting import TrainingSet
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.types import Array, Floats, Progress, no_progress

NEGATIVES = 50_000  # in each stage's sample, at most
NEGATIVES_PER_POSITIVE = 12
LEAST_HARDNESS = 0.003
MOST_OF_A_ROLE = 20_000
IMBALANCE = 100  # negatives weigh this many times the positives, at most
PLANTED_WEIGHT = 200  # all made-up transfers together count as this many real ones
CHAIN_FROM = 4.5  # an unlabelled relay with this surprise counts half as an ordinary transfer
SUSPECT_ROUNDS = 2
SUSPECTS_PER_ACCOUNT = 10
SUSPECT_FROM = 0.02  # a suspect counts half where this share of ordinary transfers score higher
HIDDEN_SHARE = 0.005  # the share of unlabelled transfers that may be unreported laundering
MANY_TRANSFERS, FEWER_TREES, FASTEST_RATE = 2_000_000, 150, 0.2
BOOSTING = Boosting(trees=400, learning_rate=0.08, leaves=24, column_share=0.2, l2=5.0, patience=0)


@dataclass(frozen=True, eq=False)
class Sample:
    table: Array
    role: Array
    fold: Array
    suspect: Array
    stands_for: Floats  # the real transfers that each row represents

    @property
    def negative(self) -> Array:
        return self.role <= CLEAN

    def top_score(self, log_odds: Floats, share: float) -> float:
        """The log-odds that this share of the negatives exceed."""
        rows = self.negative if self.negative.any() else slice(None)
        return float(weighted_quantile(log_odds[rows], 1 - share, self.stands_for[rows]))


def train(
    real: Examples,
    options: TimelineOptions,
    seed: int,
    progress: Progress = no_progress,
    *,
    held_out: bool = True,
) -> TimelineModel:
    """A model without a threshold. Only with `held_out` can it score out of fold."""
    random = np.random.default_rng(seed)
    examples, kind = real.with_schemes(random), supervision(real.feed)
    columns = real.feed.encoding.columns
    read = np.flatnonzero([_is_read(column, real) for column in columns])
    counts = np.bincount(examples.role, minlength=LEFT_OUT + 1)
    negatives = max(counts[UNKNOWN] + counts[CLEAN], 1)
    positives = counts[[FLAGGED, SUSPECT, PLANTED]].sum()
    wanted = min(NEGATIVES, NEGATIVES_PER_POSITIVE * positives)

    progress(0, "describing transfers")
    sample = _sample(examples, None, lambda table: wanted / negatives, random)
    progress(0.2, "fitting the first stage")
    trees = options.trees or (FEWER_TREES if len(real.feed) > MANY_TRANSFERS else BOOSTING.trees)
    rate = min(BOOSTING.learning_rate * BOOSTING.trees / trees, FASTEST_RATE)
    boosting = replace(BOOSTING, trees=trees, learning_rate=rate)
    quick = replace(BOOSTING, trees=trees // 3, learning_rate=min(2 * rate, FASTEST_RATE))
    log_odds = None
    for _ in range(SUSPECT_ROUNDS if counts[SUSPECT] else 0):
        stage = _fit_stage(sample, log_odds, read, quick, seed, held_out=True)
        log_odds = stage.predict(sample.table, sample.fold)
    first = _fit_stage(sample, log_odds, read, quick, seed, held_out=True)

    # The second stage spends its sample on the negatives that the first found hard.
    progress(0.45, "adding earlier scores")
    hardness = _hardness(sample.table, first.predict(sample.table, sample.fold))
    total = (hardness * sample.stands_for)[sample.negative].sum() * examples.copies
    scale = wanted / max(total, 1e-9)
    sample = _sample(
        examples, first, lambda table: scale * _hardness(table, table[:, FIRST_SCORE]), random
    )
    progress(0.75, "fitting the second stage")
    second = _fit_stage(sample, sample.table[:, FIRST_SCORE], read, boosting, seed, held_out)
    floor = structuring_floor(
        second.predict(sample.table),
        sample.table[:, STRUCTURING],
        sample.role == FLAGGED,
        np.where(sample.role == PLANTED, 1e-9, sample.stands_for),
    )
    names = [column.name for column in columns]
    return TimelineModel(options, kind, real.feed.encoding, names, first, second, floor)


def _is_read(column: Column, real: Examples) -> bool:
    """Made-up schemes say nothing about hours, attributes or who the customers are."""
    if column.name in ("source_illicit", "target_illicit"):
        return False
    if column.group in ("attributes", "features", "labels") or column.name in (
        "hour",
        "weekday",
        "roundness",
    ):
        return supervision(real.feed) != "none"
    return True


def _hardness(table: Array, log_odds: Array) -> Floats:
    hardness = np.sqrt(probability(log_odds)) + LEAST_HARDNESS
    return np.where(table[:, STRUCTURING] >= BEGINS_FROM, 1, hardness)  # the floor rests on these


def _sample(
    examples: Examples,
    first: Stage | None,
    negative_chance: Callable[[Array], Floats | float],
    random: np.random.Generator,
) -> Sample:
    feed, state = examples.feed, examples.feed.new_state()
    role_chance = MOST_OF_A_ROLE / np.bincount(examples.role, minlength=LEFT_OUT + 1).clip(1)
    role_chance[LEFT_OUT] = 0
    tables, places, chances = [], [], []
    for rows, batch in feed.batches(state):
        table = tabulate(feed.encoding, state, batch, first, examples.fold[rows])
        role = examples.role[rows]
        chance = np.where(role <= CLEAN, negative_chance(table), role_chance[role]).clip(max=1)
        chosen = np.flatnonzero(random.random(len(batch)) < chance)
        tables.append(table[chosen])
        places.append(rows.start + chosen)
        chances.append(chance[chosen])
    place = np.concatenate(places)
    return Sample(
        np.concatenate(tables),
        examples.role[place],
        examples.fold[place],
        examples.suspect[place],
        1 / (np.concatenate(chances) * examples.copies),
    )


def _weights(sample: Sample, log_odds: Floats | None) -> Floats:
    """How much each row counts, given what an earlier fit made of it out of fold."""
    role, weights = sample.role, sample.stands_for.copy()
    planted, suspect, unknown = role == PLANTED, role == SUSPECT, role == UNKNOWN
    real = weights[~planted].sum()
    total = min(PLANTED_WEIGHT, 0.02 * real) * planted_need(weights[role == FLAGGED].sum())
    weights[planted] = total / max(planted.sum(), 1)
    # Else a bank with many real chains would teach that chains are ordinary.
    chain = sample.table[unknown, PLACE["chain_surprise"]]
    weights[unknown] *= np.maximum(probability(2 * (CHAIN_FROM - chain)), 0.01)
    if log_odds is not None:
        weights[suspect] *= probability(
            log_odds[suspect] - sample.top_score(log_odds, SUSPECT_FROM)
        )
        weights[unknown] *= probability(
            sample.top_score(log_odds, HIDDEN_SHARE) - log_odds[unknown]
        )
    account = np.unique(sample.suspect[suspect], return_inverse=True)[1]
    most = SUSPECTS_PER_ACCOUNT if log_odds is not None else 2
    weights[suspect] *= np.minimum(1, most / np.bincount(account, weights[suspect]))[account]
    return weights


def _fit_stage(
    sample: Sample,
    earlier: Floats | None,
    read: Array,
    boosting: Boosting,
    seed: int,
    held_out: bool,
) -> Stage:
    weights, negative = _weights(sample, earlier), sample.negative
    # Boosting is unstable where one class is very rare. The offset undoes the balancing.
    excess = max(1, weights[negative].sum() / max(IMBALANCE * weights[~negative].sum(), 1e-9))
    weights[negative] /= excess
    weights /= weights.mean()
    data = TrainingSet(sample.table[:, read], (~negative).astype(np.int8), boosting, seed, weights)
    subsets = [np.flatnonzero(sample.fold != fold) for fold in range(FOLDS if held_out else 0)]
    fitted = [
        replace(data.fit(chosen=chosen).reading(read), offset=-float(np.log(excess)))
        for chosen in [None, *subsets]
    ]
    return Stage(fitted[0], fitted[1:])
