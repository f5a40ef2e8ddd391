"""A frozen model on a graph: scores, and the tables that reasons and live calls need."""

from collections.abc import Callable

import numpy as np

from oddnodes.core.detectors.contract import Features, all_nodes
from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.joining import match_ids
from oddnodes.core.learning.metrics import Metrics, all_metrics
from oddnodes.core.model.ensemble import Batch, Ensemble
from oddnodes.core.model.families import Scored
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.model import Model, Traits
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import AccountScores, Prediction, account_table
from oddnodes.core.model.stability import measure_drift
from oddnodes.core.model.summaries import AlertCounts, ScoringSummary
from oddnodes.core.model.table import NULL
from oddnodes.core.types import Array, Floats, Progress, no_progress, part_of
from oddnodes.errors import InvalidInputError


def score_graph(model: Model, graph: Graph, progress: Progress = no_progress) -> Scored[Tables]:
    """The graph's labels change no score."""
    _check_alike(model.traits, graph)
    ensemble, folds = Ensemble(model.options, model.members), folds_on(model, graph)
    features = _transform(ensemble, graph, part_of(progress, 0, 0.5))
    everyone = Batch.of(features, all_nodes(graph), folds)
    scores = account_scores(
        model, graph, ensemble.predict(everyone, part_of(progress, 0.5, 0.9)), folds
    )
    progress(0.9, "measuring drift")
    metrics, with_known, notes = _metrics(model, graph, scores, folds)
    summary = ScoringSummary(
        **vars(count_alerts(model.scale, scores)),
        metrics=metrics,
        metrics_with_known=with_known,
        drift=measure_drift(model, ensemble, graph, everyone, scores),
        notes=notes,
    )
    return Scored(scores, tabulate(ensemble, features, folds), summary)


def scorer(model: Model) -> Callable[[Graph], Floats]:
    """Scores alone. What a graph lacks counts as missing, which suits generated ones."""
    ensemble = Ensemble(model.options, model.members)

    def score(graph: Graph) -> Floats:
        batch = Batch.of(_transform(ensemble, graph), all_nodes(graph), folds_on(model, graph))
        return ensemble.predict(batch).score

    return score


def tables_of(model: Model, graph: Graph) -> Tables:
    """For a scoring that was stored without them."""
    ensemble = Ensemble(model.options, model.members)
    return tabulate(ensemble, _transform(ensemble, graph), folds_on(model, graph))


def folds_on(model: Model, graph: Graph) -> Folds:
    """The model's labels and folds follow their ids into the graph."""
    return model.folds.at(match_ids(model.labelled, graph.ids))


def known_labels(graph: Graph, folds: Folds) -> Array:
    """The graph's labels, and the model's where it has none or merely has no flag."""
    unsaid = graph.labels == UNLABELLED
    if len(graph.label_from_flags):
        unsaid |= graph.label_from_flags & (folds.labels == 1)
    return np.where(unsaid, folds.labels, graph.labels)


def account_scores(
    model: Model, graph: Graph, prediction: Prediction, folds: Folds
) -> AccountScores:
    table = account_table(model.scale, prediction, graph.labels, folds.fold, graph.external)
    return AccountScores(graph.ids, table, prediction.raw, known_labels(graph, folds) == 1)


def count_alerts(scale: Scale, scores: AccountScores) -> AlertCounts:
    return AlertCounts(
        nodes=len(scores.table),
        threshold=scale.threshold,
        alerts=int(scores.alert.sum()),
        known_alerts=int(scores.alert[scores.known].sum()),
    )


def tabulate(ensemble: Ensemble, features: dict[str, Features], folds: Folds) -> Tables:
    tables = Tables()
    for name, detector in ensemble.detectors.items():
        tables = detector.tabulate(features[name], list(folds.known.values()), tables)
    return tables


def _transform(
    ensemble: Ensemble, graph: Graph, progress: Progress = no_progress
) -> dict[str, Features]:
    return {
        name: detector.transform(graph, part_of(progress, 0, 1, index, len(ensemble.detectors)))
        for index, (name, detector) in enumerate(ensemble.detectors.items())
    }


def _check_alike(traits: Traits, graph: Graph) -> None:
    if traits.directed not in (None, graph.directed):
        lacking = f"`directed={str(traits.directed).lower()}`"
    elif traits.weighted and not graph.weighted:
        lacking = "amounts in a `weight` column"
    elif traits.time_unit not in (None, graph.time_unit):
        lacking = f"{'dates' if traits.time_unit == 'seconds' else 'steps'} in a `time` column"
    else:
        return
    raise InvalidInputError(
        f"The model was fitted on a graph with {lacking}, and this graph differs. Upload it in the "
        "same way, or fit a model on it."
    )


def _metrics(
    model: Model, graph: Graph, scores: AccountScores, folds: Folds
) -> tuple[Metrics | None, Metrics | None, list[str]]:
    """Without the cases that the fit knew, with them, and what was left out."""
    labelled = (graph.labels != UNLABELLED) & ~scores.external
    if not labelled.any():
        return None, None, ["There are no metrics: the graph has no labels."]
    seen = labelled & (folds.labels != UNLABELLED) & model.supervised
    trained_on = seen & (folds.fold == NULL)
    known_cases = seen & ~trained_on & (folds.labels == 1)

    def measure(tested: Array) -> Metrics:
        return all_metrics(graph.labels[tested], scores.table.score[tested], scores.alert[tested])

    notes = []
    if count := np.count_nonzero(trained_on):
        notes.append(f"The metrics leave out {count} nodes that the model was trained on.")
    if count := np.count_nonzero(known_cases):
        notes.append(f"The metrics leave out {count} nodes that the fit knew to be illicit.")
    unseen = labelled & ~trained_on
    return measure(unseen & ~known_cases), measure(unseen) if count else None, notes
