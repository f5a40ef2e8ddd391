"""Which fit holds out which labelled node, and which labels each fit may see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.algorithms.hashing import id_hashes
from oddnodes.core.detectors.contract import Known
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.spans import cut
from oddnodes.core.model.flags import flag_groups, flagged_ends, from_flags
from oddnodes.core.model.recipe import BaseRecipe, CrossValidation, Holdout, Temporal
from oddnodes.core.model.table import NULL
from oddnodes.core.model.times import node_times, split_time
from oddnodes.core.types import Array, Nodes


@dataclass(frozen=True, eq=False)
class Folds:
    labels: Array  # int8
    fold: Array  # int8; NULL for a node that no fit holds out
    count: int
    from_flags: Array  # True where a label only repeats the flags of the node's transfers

    @cached_property
    def known(self) -> dict[int, Known]:
        """The labels that may shape the row of a node of each fold.

        A label from flags never does. Whether a counterparty is illicit, licit or hidden would
        tell whether the transfers with it are flagged, and those make the node's own label.
        """
        hidden = np.int8(UNLABELLED)
        shown = np.where(self.from_flags, hidden, self.labels)
        by_fold = {fit: np.where(self.fold == fit, hidden, shown) for fit in range(self.count)}
        by_fold[NULL] = shown
        return {fold: Known(by_fold[fold], number) for number, fold in enumerate(by_fold)}

    @cached_property
    def held_out(self) -> Nodes:
        return np.flatnonzero(self.fold != NULL).astype(np.int32)

    def training_labels(self, graph: Graph, fit: int) -> Array:
        """Without the held-out nodes, and those that share a flagged transfer with one."""
        hidden = self.fold == fit
        source, target = flagged_ends(graph)
        hidden[np.append(source[hidden[target]], target[hidden[source]])] = True
        return np.where(hidden, np.int8(UNLABELLED), self.labels)

    def at(self, places: Array) -> "Folds":
        """Over other nodes, given the place here of each, or -1."""
        labels, fold, flagged = (
            np.append(column, np.array([absent], column.dtype))[places]
            for column, absent in (
                (self.labels, UNLABELLED),
                (self.fold, NULL),
                (self.from_flags, False),
            )
        )
        return Folds(labels, fold, self.count, flagged)


def group_hashes(graph: Graph, seed: int) -> Array:
    """A draw for each node that follows its id, shared by nodes that flagged transfers tie."""
    return id_hashes(graph.ids, seed)[flag_groups(graph)]


def make_folds(graph: Graph, recipe: BaseRecipe) -> Folds:
    evaluation, labels = recipe.evaluation, np.array(graph.labels)
    fold, labelled = np.full(graph.node_count, NULL, np.int8), labels != UNLABELLED
    if isinstance(evaluation, CrossValidation):
        fold[labelled] = group_hashes(graph, recipe.seed)[labelled] % evaluation.folds
        return Folds(labels, fold, evaluation.folds, from_flags(graph))
    if isinstance(evaluation, Holdout):
        for members in _shuffled_classes(graph, recipe):
            wanted = round(evaluation.test_size * len(members))
            fold[members[: max(1, min(wanted, len(members) - 1))]] = 0
    elif isinstance(evaluation, Temporal) and labelled.any():
        split = split_time(graph, evaluation)
        times, unit = node_times(graph)
        fold[labelled & (times >= split)] = 0
        dated = len(graph.label_time) or len(graph.label_from_flags)
        if dated and unit == graph.time_unit:  # what was learned after the split teaches nothing
            labels[(fold == NULL) & (labels != cut(graph, until=split).labels)] = UNLABELLED
    return Folds(labels, fold, 1, from_flags(graph))


def _shuffled_classes(graph: Graph, recipe: BaseRecipe) -> list[Array]:
    classes = [np.flatnonzero(graph.labels == label) for label in (0, 1)]
    if recipe.preset == "classic":  # the published split is a plain shuffle
        return list(map(np.random.default_rng(recipe.seed).permutation, classes))
    hashes = group_hashes(graph, recipe.seed)
    return [members[hashes[members].argsort(kind="stable")] for members in classes]
