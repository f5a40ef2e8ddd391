"""What a model has to beat, on the same test nodes."""

from dataclasses import asdict, replace

import numpy as np

from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.detectors.contract import Known, Rows
from oddnodes.core.detectors.gloda import Gloda
from oddnodes.core.detectors.options import GlodaOptions
from oddnodes.core.features.local import fit_recipe, local_features
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.learning.metrics import ranking_metrics
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.member import Member, Training, train_fits
from oddnodes.core.model.recipe import BaseRecipe
from oddnodes.core.types import Array, Nodes, Plain, no_progress

MOST_NODES = 30_000  # to learn from


class _OwnTransfers(Rows):
    """Where there is no feature file: what an account's own statement shows."""

    def __init__(self, graph: Graph) -> None:
        self._labelled = np.flatnonzero(graph.labels != UNLABELLED)
        self._rows = local_features(graph, fit_recipe(graph, ["flow", "timing"]), self._labelled)

    def rows(self, nodes: Nodes, known: Known) -> Array:
        return self._rows[self._labelled.searchsorted(nodes)]


def baselines(
    graph: Graph,
    recipe: BaseRecipe,
    trainings: dict[str, Training],
    folds: Folds,
    tested: Nodes,
    table: Plain,
) -> Plain:
    """`degree`, and `without_graph`: None for a model that has no classifier."""
    labels = graph.labels[tested]
    found = {"degree": asdict(ranking_metrics(labels, neighbour_counts(graph)[tested]))}
    if not trainings:
        return found | {"without_graph": None}
    if graph.feature_names and "gloda" in trainings:
        scores = table["extras"].get("members.gloda", table["score"])
        return found | {"without_graph": asdict(ranking_metrics(labels, scores[tested]))}
    view: Rows
    if graph.feature_names:
        options = recipe.options if isinstance(recipe.options, GlodaOptions) else GlodaOptions()
        view = Gloda.fit(graph, options, True, recipe.seed, no_progress)[1]
    else:
        view = _OwnTransfers(graph)
    training = next(iter(trainings.values()))
    # Half as many steps of twice the length reach about the same place.
    quick = replace(
        training.boosting,
        trees=min(training.boosting.trees, 150),
        learning_rate=max(training.boosting.learning_rate, 0.1),
        patience=15,
    )
    most_nodes = min(training.most_nodes, MOST_NODES)
    training = training._replace(boosting=quick, label_columns=[], most_nodes=most_nodes)
    member = Member(train_fits(view, folds, training), [])
    raw = member.raw(view, tested, folds.fold[tested], folds)
    return found | {"without_graph": asdict(ranking_metrics(labels, member.score(raw)))}
