"""What a detector is: a view of the nodes. Folds, classifiers and reasons are `core.model`'s."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Floats, Nodes, Plain, Progress

EDGE_TRAITS = ("directed", "weighted", "time_unit")


class Known(NamedTuple):
    """The labels that may shape a row. A node's own label must never reach its row.

    One object serves all chunks of a fold.
    """

    labels: Array  # int8 over the whole graph's nodes: the stored graph's, in a live call
    number: int  # its place in the list that `Detector.remember` was given, or -1


class Rows(ABC):
    """Named columns for any nodes, which come in chunks so that no whole table has to exist."""

    @abstractmethod
    def rows(self, nodes: Nodes, known: Known) -> Array:
        """Nodes x `Detector.names`, with NaN for a missing value."""

    def inputs(self, nodes: Nodes, known: Known) -> Array:
        """What the classifier sees, where that is not the named columns."""
        return self.rows(nodes, known)

    def training_inputs(self, nodes: Nodes, known: Known, seed: int) -> tuple[Array, Nodes]:
        """Rows to learn from, and the node of each. A node may have several."""
        return self.inputs(nodes, known), nodes

    def oddness(self, nodes: Nodes) -> Floats:
        """Without a classifier: each column's finite share of each node's score."""
        raise NotImplementedError

    def scores(self, nodes: Nodes) -> Floats:
        """The sums of `oddness`, for a view that has a quicker way to them."""
        return self.oddness(nodes).sum(axis=1)


class View(Rows):
    """A detector's columns on one graph, or on the patch around a live call's nodes."""

    @abstractmethod
    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        """A reason's text, and the ids of the counterparties behind it."""

    def compared(self, node: int, column: int, value: float, typical: float) -> tuple[float, float]:
        """The two figures that a reason shows, given the column's value and its median."""
        return value, typical

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        """Contributions of the `inputs`, or `oddness`, shared out among the named columns."""
        return contributions

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        """More columns for the score table."""
        return {}


class Detector(ABC):
    """A fitted detector: its resolved options and its plain state. Shared between threads."""

    def __init__(self, options: Any, state: Plain) -> None:
        self.options = options
        self.state = state

    @classmethod
    @abstractmethod
    def fit(
        cls, graph: Graph, options: Any, supervised: bool, seed: int, progress: Progress
    ) -> tuple["Detector", View]:
        """Learn whatever needs no labels. Unless `supervised`, the view's `oddness` is used."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """Each column's code."""

    @abstractmethod
    def view(self, graph: Graph, progress: Progress) -> View:
        """The same columns on another graph, with everything that was learned left frozen."""

    @abstractmethod
    def live(self, graph: Graph, overlay: Overlay, ids: list[str]) -> tuple[View, Nodes]:
        """A view that is right for `ids`, and their numbers in it, in bounded time.

        `graph` is the one that was fitted. Each id is in it or in the overlay, which may be empty.
        """

    def remember(self, view: View, knowns: list[Known]) -> None:  # noqa: B027
        """Before training: add to the state whatever live calls need for each of `knowns`."""

    @property
    def titles(self) -> list[str]:
        """Each column's name in plain words."""
        return self.names

    @property
    def relies_on(self) -> list[str]:
        """The traits of the fitted graph's edges that another graph must share to be scored."""
        return list(EDGE_TRAITS)

    @property
    def label_columns(self) -> list[int]:
        """Columns made from `known`. A row with NaN in all of them gets a fit made without them."""
        return []

    @property
    def boosting(self) -> Boosting:
        return Boosting()

    def summary(self, view: View) -> Plain:
        """Strict JSON to show with the model, given the view that `fit` made. May hold `notes`."""
        return {}


def all_nodes(graph: Graph) -> Nodes:
    return np.arange(graph.node_count, dtype=np.int32)


def shared_out(totals: Floats, weights: Floats) -> Floats:
    """Each total, split in proportion to its row of weights, or evenly where those are all 0."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return totals[:, None] * (weights / weights.sum(axis=1, keepdims=True))
