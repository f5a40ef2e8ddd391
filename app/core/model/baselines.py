"""What a model has to beat, on the same test nodes."""

from dataclasses import replace

import numpy as np

from app.core.detectors.contract import Known, Rows
from app.core.detectors.gloda import Gloda
from app.core.detectors.options import GlodaOptions
from app.core.evaluation import ranking_metrics
from app.core.features.egonets import neighbour_counts
from app.core.features.local import fit_recipe, local_features
from app.core.graph import UNLABELLED, Graph
from app.core.model.folds import Folds
from app.core.model.member import Member, Training, train_fits
from app.core.model.recipe import BaseRecipe
from app.core.types import Array, Nodes, Plain, no_progress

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
    found = {"degree": ranking_metrics(labels, neighbour_counts(graph)[tested])}
    if not trainings:
        return found | {"without_graph": None}
    if graph.feature_names and "gloda" in trainings:
        scores = table["extras"].get("members.gloda", table["score"])
        return found | {"without_graph": ranking_metrics(labels, scores[tested])}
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
    return found | {"without_graph": ranking_metrics(labels, member.score(raw))}
