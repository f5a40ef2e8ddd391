"""What a detector is: a view of the nodes. Folds, classifiers and reasons are `core.model`'s."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.graph import Graph
from app.core.overlay import Overlay
from app.core.types import Array, Floats, Nodes, Plain, Progress


class View(ABC):
    """A detector's named columns on one graph, or on the patch around a live call's nodes.

    Nodes come in chunks, so the whole table never has to exist. `known` holds the labels that may
    be used, as int8 over the whole graph's nodes (the stored graph's, in a live call); one array
    object serves all chunks of a fold. A node's own label must never reach its row.
    """

    @abstractmethod
    def rows(self, nodes: Nodes, known: Array) -> Array:
        """Nodes x `Detector.names`, with NaN for a missing value."""

    @abstractmethod
    def describe(
        self, node: int, column: int, value: float, typical: float, known: Array
    ) -> tuple[str, list[str]]:
        """A reason's text, and the ids of the counterparties behind it."""

    def oddness(self, nodes: Nodes) -> Floats:
        """Without a classifier: nodes x names, finite, each row adding up to the node's score."""
        raise NotImplementedError

    def inputs(self, nodes: Nodes, known: Array) -> Array:
        """What the classifier sees, where that is not the named columns."""
        return self.rows(nodes, known)

    def training_inputs(self, nodes: Nodes, known: Array, seed: int) -> tuple[Array, Nodes]:
        """Rows to learn from, and the node of each. A node may have several."""
        return self.inputs(nodes, known), nodes

    def by_name(self, rows: Array, contributions: Floats) -> Floats:
        """Contributions of the `inputs`, shared out among the named columns."""
        return contributions

    def extras(self, nodes: Nodes) -> dict[str, Array]:
        """More columns for the score table."""
        return {}


@dataclass(frozen=True)
class Boosting:
    """LightGBM's settings. `trees` is a ceiling where training stops early."""

    trees: int = 300
    learning_rate: float = 0.05
    leaves: int = 31
    column_share: float = 0.25
    row_share: float = 0.8
    smallest_leaf: int = 20
    l2: float = 1.0
    bins: int = 63
    patience: int = 40  # 0 turns early stopping off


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

    @property
    def label_columns(self) -> list[int]:
        """Columns made from `known`. A row with NaN in all of them gets a fit made without them."""
        return []

    @property
    def boosting(self) -> Boosting:
        return Boosting()

    def summary(self) -> Plain:
        """Strict JSON to show with the model."""
        return {}


def all_nodes(graph: Graph) -> Nodes:
    return np.arange(graph.node_count, dtype=np.int32)
