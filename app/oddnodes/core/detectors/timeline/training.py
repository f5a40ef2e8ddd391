"""Fitting the two stages of trees."""

from dataclasses import replace

import numpy as np

from oddnodes.core.detectors.timeline.columns import Column
from oddnodes.core.detectors.timeline.examples import (
    CLEAN,
    FLAGGED,
    FOLDS,
    PLANTED,
    SUSPECT,
    UNKNOWN,
    Examples,
    supervision,
)
from oddnodes.core.detectors.timeline.model import (
    FIRST_SCORE,
    STRUCTURING,
    Stage,
    TimelineModel,
)
from oddnodes.core.detectors.timeline.options import Supervision, TimelineOptions
from oddnodes.core.detectors.timeline.sampling import Sample, draw_sample, example_weights
from oddnodes.core.detectors.timeline.thresholds import (
    BEGINS_FROM,
    structuring_floor,
)
from oddnodes.core.learning.boosting import TrainingSet
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Progress, no_progress

NEGATIVES = 50_000  # in each stage's sample, at most
NEGATIVES_PER_POSITIVE = 12
LEAST_SAMPLED = 0.2  # of the negatives
LEAST_HARDNESS = 0.003
IMBALANCE = 100  # negatives weigh this many times the positives, at most
SUSPECT_ROUNDS = 2
FEW_FLAGS = 500  # with fewer, splits at random thresholds overfit less
MANY_TRANSFERS, FEWER_TREES, FASTEST_RATE = 2_000_000, 150, 0.2
BOOSTING = Boosting(trees=400, learning_rate=0.08, leaves=24, column_share=0.2, l2=5.0, patience=0)


def train(
    real: Examples,
    options: TimelineOptions,
    seed: int,
    progress: Progress = no_progress,
    *,
    held_out: bool = True,
    workspace: Workspace = HERE,
) -> TimelineModel:
    """A model without a threshold. Only with `held_out` can it score out of fold."""
    random = np.random.default_rng(seed)
    examples, kind = real.with_schemes(random), supervision(real.feed)
    columns = real.feed.encoding.columns
    read = np.flatnonzero([_is_read(column, kind) for column in columns])
    counts = examples.role_counts
    negatives = max(counts[UNKNOWN] + counts[CLEAN], 1)
    positives = counts[[FLAGGED, SUSPECT, PLANTED]].sum()
    wanted = min(NEGATIVES, max(NEGATIVES_PER_POSITIVE * positives, LEAST_SAMPLED * negatives))

    progress(0, "describing transfers")
    sample = draw_sample(
        examples,
        None,
        lambda table: wanted / negatives,
        random,
        lambda done: progress(0.2 * done, "describing transfers"),
        workspace,
    )
    progress(0.2, "fitting the first stage")
    trees = options.trees or (FEWER_TREES if len(real.feed) > MANY_TRANSFERS else BOOSTING.trees)
    rate = min(BOOSTING.learning_rate * BOOSTING.trees / trees, FASTEST_RATE)
    at_random = kind == "flags" and bool(counts[FLAGGED] < FEW_FLAGS)
    boosting = replace(BOOSTING, trees=trees, learning_rate=rate, random_splits=at_random)
    quick = replace(boosting, trees=trees // 3, learning_rate=min(2 * rate, FASTEST_RATE))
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
    sample = draw_sample(
        examples,
        first,
        lambda table: scale * _hardness(table, table[:, FIRST_SCORE]),
        random,
        lambda done: progress(0.45 + 0.3 * done, "adding earlier scores"),
        workspace,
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


def _is_read(column: Column, kind: Supervision) -> bool:
    """Made-up schemes say nothing about hours, attributes or who the customers are."""
    if column.name in ("source_illicit", "target_illicit"):
        return False
    needs_labels = column.group in ("attributes", "features", "labels")
    needs_labels |= column.name in ("hour", "weekday", "roundness")
    return kind != "none" or not needs_labels


def _hardness(table: Array, log_odds: Array) -> Floats:
    hardness = np.sqrt(probability(log_odds)) + LEAST_HARDNESS
    return np.where(table[:, STRUCTURING] >= BEGINS_FROM, 1, hardness)  # the floor rests on these


def _fit_stage(
    sample: Sample,
    earlier: Floats | None,
    read: Array,
    boosting: Boosting,
    seed: int,
    held_out: bool,
) -> Stage:
    weights, negative = example_weights(sample, earlier), sample.negative
    # Boosting is unstable where one class is very rare. The offset undoes the balancing.
    excess = max(1, weights[negative].sum() / max(IMBALANCE * weights[~negative].sum(), 1e-9))
    weights[negative] /= excess
    weights /= weights.mean()
    data = TrainingSet(sample.table[:, read], (~negative).astype(np.int8), boosting, seed, weights)
    subsets = [np.flatnonzero(sample.fold != fold) for fold in range(FOLDS if held_out else 0)]
    subsets = [rows if len(rows) else np.arange(len(weights)) for rows in subsets]  # one account
    fitted = [
        replace(data.fit(chosen=chosen).reading(read), offset=-float(np.log(excess)))
        for chosen in [None, *subsets]
    ]
    return Stage(fitted[0], fitted[1:])
