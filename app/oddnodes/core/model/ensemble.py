"""A model's members, ready to score, and how their scores merge."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from oddnodes.core.detectors.contract import Features, Rows
from oddnodes.core.detectors.registry import detector_class
from oddnodes.core.learning.classifiers import Classifier, NaiveBayes, probability
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.model import Fit, Member
from oddnodes.core.model.scale import share_below
from oddnodes.core.model.scores import Prediction
from oddnodes.core.model.table import NULL
from oddnodes.core.types import Array, Floats, Nodes, Progress, no_progress, part_of

CHUNK = 8192


class Batch(NamedTuple):
    """Nodes to score: each member's features with its numbers for them, and their folds."""

    features: dict[str, tuple[Features, Nodes]]
    fold: Array
    folds: Folds

    @classmethod
    def of(cls, features: dict[str, Features], nodes: Nodes, folds: Folds) -> "Batch":
        return cls(
            {name: (each, nodes) for name, each in features.items()}, folds.fold[nodes], folds
        )


class Explained(NamedTuple):
    """For each node, `baseline` and the named columns' `contributions` add up to `raw`."""

    values: Array
    baseline: Floats
    contributions: Floats

    @property
    def raw(self) -> Floats:
        return self.baseline + self.contributions.sum(axis=1)


class Predictor(NamedTuple):
    """A held-out node is scored by the fit that held it out, any other by the mean of the fits."""

    fits: list[Fit]
    label_columns: list[int]

    def predict(
        self, rows: Rows, nodes: Nodes, fold: Array, folds: Folds, progress: Progress = no_progress
    ) -> Floats:
        """Log-odds or, without fits, the detector's own scores."""
        raw, done = np.zeros(len(nodes)), 0
        for places, held_by in _chunks(fold):
            progress(done / len(nodes), "scoring")
            done += len(places)
            if weight := self._own_weight(held_by):
                raw[places] = weight * rows.predict(nodes[places])
            if self.fits:
                inputs = rows.inputs(nodes[places], folds.known[held_by])
                for classifier, share, chosen in self._classifiers(inputs, held_by):
                    raw[places[chosen]] += share * classifier.predict(inputs[chosen])
        return raw

    def score(self, raw: Floats) -> Floats:
        if not self.fits:
            return raw
        first = self.fits[0].full
        return probability(raw, first.certain if isinstance(first, NaiveBayes) else np.inf)

    def explain(self, features: Features, nodes: Nodes, fold: Array, folds: Folds) -> Explained:
        parts, order = [], []
        for places, held_by in _chunks(fold):
            chunk, known = nodes[places], folds.known[held_by]
            values, baseline = features.rows(chunk, known), np.zeros(len(places))
            inputs = values
            if self.fits and type(features).inputs is not Features.inputs:
                inputs = features.inputs(chunk, known)
            weight = self._own_weight(held_by)
            found = weight * features.contributions(chunk) if weight else np.zeros(inputs.shape)
            for classifier, share, chosen in self._classifiers(inputs, held_by):
                baseline[chosen] += share * classifier.baseline
                found[chosen] += share * classifier.contributions(inputs[chosen])
            parts.append((values, baseline, features.by_name(chunk, found)))
            order.append(places)
        back = np.argsort(np.concatenate(order))
        return Explained(*(np.concatenate(part)[back] for part in zip(*parts, strict=True)))

    def _fits_of(self, held_by: int) -> list[Fit]:
        return self.fits if held_by == NULL else self.fits[held_by : held_by + 1]

    def _own_weight(self, held_by: int) -> float:
        """Of the detector's own score, in the raw one."""
        fits = self._fits_of(held_by)
        return sum(fit.guide_weight for fit in fits) / len(fits) if fits else 1.0

    def _classifiers(
        self, inputs: Array, held_by: int
    ) -> Iterator[tuple[Classifier, float, Array | slice]]:
        """Each classifier that has a say, its share of it, and the rows that it scores."""
        fits = self._fits_of(held_by)
        alone = np.asarray(np.isnan(inputs[:, self.label_columns]).all(axis=1))
        for fit in fits:
            if fit.label_free is None or not alone.any():
                yield fit.full, 1 / len(fits), slice(None)
            elif alone.all():
                yield fit.label_free, 1 / len(fits), slice(None)
            else:
                yield fit.label_free, 1 / len(fits), alone
                yield fit.full, 1 / len(fits), ~alone


def _chunks(fold: Array) -> Iterator[tuple[Array, int]]:
    """Places in `fold`, a bounded number of one fold at a time."""
    for held_by in (np.flatnonzero(np.bincount(fold - NULL)) + NULL).tolist():
        places = np.flatnonzero(fold == held_by)
        for first in range(0, len(places), CHUNK):
            yield places[first : first + CHUNK], held_by


class Ensemble:
    def __init__(self, options: Any, members: dict[str, Member]) -> None:
        self._members, self._aggregate = members, getattr(options, "aggregate", None)
        self.detectors = {
            name: detector_class(name)(options, member.parameters)
            for name, member in members.items()
        }
        self._predictors = {
            name: Predictor(member.fits, self.detectors[name].label_columns)
            for name, member in members.items()
        }
        # Probabilities merge as they are; anything else has no common scale.
        supervised = all(member.fits for member in members.values())
        self.on_percentiles = bool(self._aggregate) and not supervised

    def predict(self, batch: Batch, progress: Progress = no_progress) -> Prediction:
        return self.merge(self.predict_each(batch, progress), batch)

    def predict_each(self, batch: Batch, progress: Progress = no_progress) -> dict[str, Floats]:
        """Each member's raw scores."""
        return {
            name: self._predictors[name].predict(
                *seen, batch.fold, batch.folds, part_of(progress, 0, 1, index, len(batch.features))
            )
            for index, (name, seen) in enumerate(batch.features.items())
        }

    def merge(self, raws: dict[str, Floats], batch: Batch) -> Prediction:
        scores = {name: self._score(name, raw) for name, raw in raws.items()}
        extras: dict[str, Array] = {}
        for features, nodes in batch.features.values():
            extras |= features.extras(nodes)
        if not self._aggregate:
            (name,) = raws
            return Prediction(scores[name], raws[name], extras)
        score = (np.mean if self._aggregate == "mean" else np.max)(list(scores.values()), axis=0)
        extras |= {f"members.{name}": column for name, column in scores.items()}
        return Prediction(score, score, extras)

    def explain(self, batch: Batch) -> dict[str, Explained]:
        """Each member's part of the raw score."""
        parts = {
            name: self._predictors[name].explain(*seen, batch.fold, batch.folds)
            for name, seen in batch.features.items()
        }
        if not self._aggregate:
            return parts
        scores = np.array([self._score(name, part.raw) for name, part in parts.items()])
        says = np.full(scores.shape, 1 / len(parts))
        if self._aggregate == "max":
            says = np.eye(len(parts))[:, scores.argmax(axis=0)]
        for (name, part), score, say in zip(parts.items(), scores, says, strict=True):
            # A member's score rises with its raw score, so this stretch keeps every sign.
            moved = part.raw - part.baseline
            baseline = self._score(name, part.baseline)
            stretch = (score - baseline) / np.where(moved == 0, 1, moved)
            parts[name] = Explained(
                part.values, say * baseline, (say * stretch)[:, None] * part.contributions
            )
        return parts

    def _score(self, name: str, raw: Floats) -> Floats:
        if (quantiles := self._members[name].quantiles) is not None:
            return share_below(quantiles, raw)
        return self._predictors[name].score(raw)
