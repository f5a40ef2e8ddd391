"""One detector with its classifiers: the whole of most models, or one member of a hybrid."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from threading import Lock
from typing import NamedTuple

import numpy as np

from oddnodes.core.compiled import THREADS
from oddnodes.core.detectors.contract import Detector, Rows, View
from oddnodes.core.learning import classifiers
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.table import NULL
from oddnodes.core.types import Array, Floats, Nodes, Plain, Progress, no_progress

CHUNK = 8192
# What one fit may learn from.
MOST_NODES = 200_000
MOST_CELLS = 60_000_000
MOST_FITS_ABREAST = 5  # each holds its rows in memory


class Training(NamedTuple):
    classifier: str
    boosting: Boosting
    seed: int
    label_columns: list[int]
    most_nodes: int


class Explained(NamedTuple):
    """For each node, `baseline` and the `contributions` of the named columns add up to `raw`."""

    rows: Array
    baseline: Floats
    contributions: Floats

    @property
    def raw(self) -> Floats:
        return self.baseline + self.contributions.sum(axis=1)


def training_for(detector: Detector, classifier: str, seed: int) -> Training:
    most_nodes = min(MOST_NODES, MOST_CELLS // len(detector.names))
    return Training(classifier, detector.boosting, seed, detector.label_columns, most_nodes)


def train_fits(
    view: Rows, folds: Folds, training: Training, progress: Progress = no_progress
) -> list[Plain]:
    """For each fold, a classifier on all columns, and one without the label columns if any."""
    # Folds side by side beat LightGBM's own threads, which spin whenever they must share a core.
    abreast = min(THREADS, folds.count, MOST_FITS_ABREAST)
    boosting = training.boosting if abreast == 1 else replace(training.boosting, threads=1)
    making_rows, started = Lock(), count()

    def train(fold: int) -> Plain:
        with making_rows:
            progress(next(started) / folds.count, "training")
            nodes, offset = _sample(folds.known[fold].labels, training)
            rows, nodes = view.training_inputs(nodes, folds.known[fold], training.seed)
        if training.classifier == "naive_bayes":
            trained = [vars(classifiers.NaiveBayes.fit(rows, folds.labels[nodes]))]
        else:
            from oddnodes.core.learning.boosting import TrainingSet

            data = TrainingSet(
                rows, folds.labels[nodes], boosting, training.seed + fold, groups=nodes
            )
            data.tune()
            trained = [vars(data.fit())]
            if training.label_columns:
                trained.append(vars(data.fit(withheld=training.label_columns)))
        for state in trained:
            state["offset"] += offset
        return dict(zip(("full", "label_free"), trained, strict=False))

    with ThreadPoolExecutor(abreast) as pool:
        return list(pool.map(train, range(folds.count)))


def _sample(known: Array, training: Training) -> tuple[Nodes, float]:
    """Thin the commoner class first. The offset gives the log-odds back their base rate."""
    classes = [np.flatnonzero(known == label) for label in (0, 1)]
    room = max(training.most_nodes // 2, training.most_nodes - min(map(len, classes)))
    random = np.random.default_rng(training.seed)
    kept = [random.permutation(members)[:room] for members in classes]
    offset = np.log(len(classes[1]) / len(kept[1]) * len(kept[0]) / len(classes[0]))
    return np.sort(np.concatenate(kept)).astype(np.int32), float(offset)


class Member:
    """A held-out node is scored by the fit that held it out, any other by the mean of the fits."""

    def __init__(self, fits: list[Plain], label_columns: list[int]) -> None:
        self._fits = [{use: _load(fit[use]) for use in fit} for fit in fits]
        self._label_columns = label_columns

    def raw(
        self, view: Rows, nodes: Nodes, fold: Array, folds: Folds, progress: Progress = no_progress
    ) -> Floats:
        raw, done = np.zeros(len(nodes)), 0
        for places, held_by in _chunks(fold):
            progress(done / len(nodes), "scoring")
            done += len(places)
            if not self._fits:
                raw[places] = view.scores(nodes[places])
                continue
            inputs = view.inputs(nodes[places], folds.known[held_by])
            for classifier, share, chosen in self._classifiers(inputs, held_by):
                raw[places[chosen]] += share * classifier.predict(inputs[chosen])
        return raw

    def score(self, raw: Floats) -> Floats:
        if not self._fits:
            return raw
        return classifiers.probability(raw, getattr(self._fits[0]["full"], "certain", np.inf))

    def explain(self, view: View, nodes: Nodes, fold: Array, folds: Folds) -> Explained:
        parts, order = [], []
        for places, held_by in _chunks(fold):
            chunk, known = nodes[places], folds.known[held_by]
            rows, baseline = view.rows(chunk, known), np.zeros(len(places))
            if self._fits:
                inputs = rows if type(view).inputs is View.inputs else view.inputs(chunk, known)
                found = np.zeros(inputs.shape)
                for classifier, share, chosen in self._classifiers(inputs, held_by):
                    baseline[chosen] += share * classifier.baseline
                    found[chosen] += share * classifier.contributions(inputs[chosen])
            else:
                found = view.oddness(chunk)
            parts.append((rows, baseline, view.by_name(chunk, found)))
            order.append(places)
        back = np.argsort(np.concatenate(order))
        return Explained(*(np.concatenate(part)[back] for part in zip(*parts, strict=True)))

    def _classifiers(
        self, inputs: Array, held_by: int
    ) -> Iterator[tuple[classifiers.Classifier, float, Array | slice]]:
        """Each classifier that has a say, its share of it, and the rows that it scores."""
        fits = self._fits if held_by == NULL else [self._fits[held_by]]
        uses: dict[str, Array | slice] = {"full": slice(None)}
        if self._label_columns:
            alone = np.asarray(np.isnan(inputs[:, self._label_columns]).all(axis=1))
            if alone.all():
                uses = {"label_free": slice(None)}
            elif alone.any():
                uses = {"label_free": alone, "full": ~alone}
        for fit in fits:
            for use, chosen in uses.items():
                yield fit[use], 1 / len(fits), chosen


def _load(state: Plain) -> classifiers.Classifier:
    if state["kind"] == "trees":
        return classifiers.Trees(**state | {"roots": np.array(state["roots"], np.uint32)})
    return classifiers.NaiveBayes(**state)


def _chunks(fold: Array) -> Iterator[tuple[Array, int]]:
    """Places in `fold`, a bounded number of one fold at a time."""
    for held_by in (np.flatnonzero(np.bincount(fold - NULL)) + NULL).tolist():
        places = np.flatnonzero(fold == held_by)
        for first in range(0, len(places), CHUNK):
            yield places[first : first + CHUNK], held_by
