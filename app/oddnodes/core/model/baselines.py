"""What a model has to beat, on the same test nodes."""

from dataclasses import replace

import numpy as np

from oddnodes.core.algorithms.egonets import neighbour_counts
from oddnodes.core.detectors.contract import Known, Rows
from oddnodes.core.detectors.gloda import Gloda
from oddnodes.core.detectors.options import GlodaOptions
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.metrics import ranking_metrics
from oddnodes.core.model.ensemble import Predictor
from oddnodes.core.model.learned import Learned
from oddnodes.core.model.recipe import BaseRecipe
from oddnodes.core.model.summaries import Baselines
from oddnodes.core.model.training import train_fits
from oddnodes.core.types import Array, Floats, Nodes, no_progress

MOST_NODES = 30_000  # to learn from
MOST_TREES, LEAST_RATE = 80, 0.15


class _OwnTransfers(Rows):
    """Where there is no feature file: what an account's own statement shows."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._columns = graph, LocalColumns.fit(graph, ["flow", "timing"])
        self._place = np.full(graph.node_count, -1)
        self._rows = np.empty((0, len(self._columns.names)), np.float32)

    def rows(self, nodes: Nodes, known: Known) -> Array:
        if len(new := nodes[self._place[nodes] < 0]):
            self._place[new] = len(self._rows) + np.arange(len(new))
            self._rows = np.vstack([self._rows, self._columns.transform(self._graph, new)])
        return self._rows[self._place[nodes]]


def baselines(graph: Graph, recipe: BaseRecipe, learned: Learned) -> Baselines:
    labels = graph.labels[learned.tested]
    degree = ranking_metrics(labels, neighbour_counts(graph)[learned.tested])
    if not learned.trainings:
        return Baselines(degree, None)
    return Baselines(degree, ranking_metrics(labels, _without_graph(graph, recipe, learned)))


def _without_graph(graph: Graph, recipe: BaseRecipe, learned: Learned) -> Floats:
    tested, folds, prediction = learned.tested, learned.folds, learned.prediction
    if graph.feature_names and "gloda" in learned.trainings:
        return prediction.extras.get("members.gloda", prediction.score)[tested]
    rows: Rows
    if graph.feature_names:
        options = recipe.options if isinstance(recipe.options, GlodaOptions) else GlodaOptions()
        rows = Gloda.fit(graph, options, True, recipe.seed, no_progress)[1]
    else:
        rows = _OwnTransfers(graph)
    training = next(iter(learned.trainings.values()))
    # Fewer and longer steps reach about the same place.
    quick = replace(
        training.boosting,
        trees=min(training.boosting.trees, MOST_TREES),
        learning_rate=max(training.boosting.learning_rate, LEAST_RATE),
        column_share=max(training.boosting.column_share, 0.15),
        patience=10,
    )
    most_nodes = min(training.most_nodes, MOST_NODES)
    training = replace(
        training, boosting=quick, most_nodes=most_nodes, label_columns=(), guided=False
    )
    predictor = Predictor(train_fits(graph, rows, folds, training), [])
    return predictor.score(predictor.predict(rows, tested, folds.fold[tested], folds))
