"""A stored state, ready to score: its members, and how their scores merge."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddnodes.core.detectors.contract import View
from oddnodes.core.detectors.registry import DETECTORS, detector_class
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.member import Explained, Member
from oddnodes.core.model.table import share_below
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes, Plain, Progress, no_progress


class Batch(NamedTuple):
    """Nodes to score: each member's view with its numbers for them, and their folds."""

    views: dict[str, tuple[View, Nodes]]
    fold: Array
    folds: Folds


def batch_of(views: dict[str, View], nodes: Nodes, folds: Folds) -> Batch:
    return Batch({name: (view, nodes) for name, view in views.items()}, folds.fold[nodes], folds)


def part_of(progress: Progress, start: float, stop: float, index: int = 0, of: int = 1) -> Progress:
    """The callback of the `index`-th of `of` equal steps between `start` and `stop`."""
    return lambda done, stage: progress(start + (stop - start) * (index + done) / of, stage)


class Ensemble:
    def __init__(self, state: Plain) -> None:
        self.state = state
        options = DETECTORS[state["detector"]].options(**state["options"])
        self.detectors = {
            name: detector_class(name)(options, member["learned"] | state["shared"])
            for name, member in state["members"].items()
        }
        self.members = {
            name: Member(member["fits"], self.detectors[name].label_columns)
            for name, member in state["members"].items()
        }
        self.aggregate = state["options"].get("aggregate")
        # Probabilities merge as they are; anything else has no common scale.
        self.on_percentiles = bool(self.aggregate) and not all(
            member["fits"] for member in state["members"].values()
        )

    @cached_property
    def folds(self) -> Folds:
        """Over the nodes of the fitted graph."""
        return Folds(**self.state["folds"], remembered=True)

    def live_batch(self, graph: Graph, overlay: Overlay, ids: list[str], fold: Array) -> Batch:
        views = {name: found.live(graph, overlay, ids) for name, found in self.detectors.items()}
        return Batch(views, fold, self.folds)

    def raws(self, batch: Batch, progress: Progress = no_progress) -> dict[str, Floats]:
        return {
            name: self.members[name].raw(
                *seen, batch.fold, batch.folds, part_of(progress, 0, 1, index, len(batch.views))
            )
            for index, (name, seen) in enumerate(batch.views.items())
        }

    def merged(self, raws: dict[str, Floats], batch: Batch) -> Plain:
        """`score`, the `raw` score that reasons add up to, and `extras`."""
        scores = {name: self._score(name, raw) for name, raw in raws.items()}
        extras: dict[str, Array] = {}
        for view, nodes in batch.views.values():
            extras |= view.extras(nodes)
        if not self.aggregate:
            (name,) = raws
            return {"score": scores[name], "raw": raws[name], "extras": extras}
        score = (np.mean if self.aggregate == "mean" else np.max)(list(scores.values()), axis=0)
        extras |= {f"members.{name}": column for name, column in scores.items()}
        return {"score": score, "raw": score, "extras": extras}

    def scored(self, batch: Batch, progress: Progress = no_progress) -> Plain:
        return self.merged(self.raws(batch, progress), batch)

    def explained(self, batch: Batch) -> dict[str, Explained]:
        """Each member's part of the raw score."""
        parts = {
            name: self.members[name].explain(*seen, batch.fold, batch.folds)
            for name, seen in batch.views.items()
        }
        if not self.aggregate:
            return parts
        scores = np.array([self._score(name, part.raw) for name, part in parts.items()])
        says = np.full(scores.shape, 1 / len(parts))
        if self.aggregate == "max":
            says = np.eye(len(parts))[:, scores.argmax(axis=0)]
        for (name, part), score, say in zip(parts.items(), scores, says, strict=True):
            # A member's score rises with its raw score, so this stretch keeps every sign.
            moved = part.raw - part.baseline
            baseline = self._score(name, part.baseline)
            stretch = (score - baseline) / np.where(moved == 0, 1, moved)
            parts[name] = Explained(
                part.rows, say * baseline, (say * stretch)[:, None] * part.contributions
            )
        return parts

    def _score(self, name: str, raw: Floats) -> Floats:
        if self.on_percentiles:
            return share_below(self.state["members"][name]["ladder"], raw)
        return self.members[name].score(raw)
