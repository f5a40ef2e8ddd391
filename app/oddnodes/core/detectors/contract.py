"""What a detector is: graphs to named columns. Folds and classifiers are `core.model`'s.

`fit` learns a detector's `parameters`, which a model keeps. `transform` gives the `Features` of any
graph, and `tabulate` the per-account `Tables` that a scoring keeps for `transform_live`.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from oddnodes.core.detectors.fitted import DetectorSummary, Tables
from oddnodes.core.features.columns import Column
from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes, Progress

EDGE_TRAITS = ("directed", "weighted", "time_unit")


class Known(NamedTuple):
    """The labels that may shape a row. A node's own label must never reach its row.

    One object serves all chunks of a fold.
    """

    labels: Array  # int8 over the whole graph's nodes: the stored graph's, in a live call
    number: int  # its place in the list that `Detector.tabulate` was given, or -1


class Rows(ABC):
    """Named columns for any nodes, which come in chunks so that no whole table has to exist."""

    @abstractmethod
    def rows(self, nodes: Nodes, known: Known) -> Array:
        """Nodes x `Detector.feature_names`, with NaN for a missing value."""

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        """What the classifier sees, where that is not the named columns."""
        return self.rows(nodes, known)

    def training_inputs(
        self, nodes: Nodes, targets: Array, known: Known, seed: int
    ) -> tuple[Array, Nodes]:
        """Rows to learn each node's target from, and the node of each. A node may have several."""
        return self.inputs(nodes, known), nodes

    def predict(self, nodes: Nodes) -> Floats:
        """The scores that need no labels."""
        return self.contributions(nodes).sum(axis=1)

    def contributions(self, nodes: Nodes) -> Floats:
        """Each input's finite share of `predict`."""
        raise NotImplementedError


class Features(Rows):
    """A detector's columns on one graph, or on the patch around a live call's nodes."""

    graph: Graph

    def reached(self, nodes: Nodes) -> Array:
        """In a live call, whether the overlay can change each node's row."""
        return np.ones(len(nodes), bool)

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        """Contributions of the `inputs`, shared out among the named columns."""
        return contributions

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        """More columns for the score table."""
        return {}


class Detector(ABC):
    """A fitted detector. It never changes, so threads may share it."""

    # Whether `predict` also works when supervised, so that it can make up for too few labels.
    guides_classifier: ClassVar[bool] = False

    def __init__(self, options: Any, parameters: Any) -> None:
        self.options, self.parameters = options, parameters

    @classmethod
    @abstractmethod
    def fit(
        cls, graph: Graph, options: Any, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, Features]:
        """Learn whatever needs no labels. If `supervised`, a classifier will read the features."""

    @abstractmethod
    def transform(self, graph: Graph, progress: Progress) -> Features:
        """The same columns on any graph, with everything that was learned left frozen."""

    @abstractmethod
    def tabulate(self, features: Any, knowns: list[Known], tables: Tables) -> Tables:
        """`tables`, with what live calls on the graph of `features` need for each of `knowns`."""

    @abstractmethod
    def transform_live(
        self, graph: Graph, tables: Tables, overlay: Overlay, ids: list[str]
    ) -> tuple[Features, Nodes]:
        """Features that are right for `ids`, and their numbers there, in bounded time.

        `tables` are those of `graph`. Each id is in it or in the overlay, which may be empty.
        No row depends on which other ids are asked for.
        """

    @property
    @abstractmethod
    def columns(self) -> list[Column]:
        """Those of `Features.rows`. They are fixed at the fit, whatever is added later."""

    @cached_property
    def feature_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def feature_titles(self) -> list[str]:
        return [column.title for column in self.columns]

    @property
    def window(self) -> float:
        """The length of a burst, in the graph's unit of time, or 0 where no column has one."""
        return 0.0

    @property
    def relies_on(self) -> list[str]:
        """The traits of the fitted graph's edges that another graph must share to be scored."""
        return list(EDGE_TRAITS)

    @property
    def label_columns(self) -> list[int]:
        """Columns made from `known`. A row with NaN in all of them gets a fit made without them."""
        return [place for place, column in enumerate(self.columns) if column.group == "labels"]

    def summary(self, features: Any) -> DetectorSummary:
        """What to show with the model, given the features that `fit` made."""
        return DetectorSummary()


def all_nodes(graph: Graph) -> Nodes:
    return np.arange(graph.node_count, dtype=np.int32)


def shared_out(totals: Floats, weights: Floats) -> Floats:
    """Each total, split in proportion to its row of weights, or evenly where those are all 0."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return totals[:, None] * (weights / weights.sum(axis=1, keepdims=True))
