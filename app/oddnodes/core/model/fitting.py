"""A fit: the model, its first scoring, and how well it does."""

import numpy as np

from oddnodes.core.detectors.fitted import DetectorSummary, Tables
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.learning.metrics import all_metrics
from oddnodes.core.model.backtest import NoBacktestError, backtest
from oddnodes.core.model.baselines import baselines
from oddnodes.core.model.explaining import MergedColumns
from oddnodes.core.model.families import Fitted
from oddnodes.core.model.leaks import likely_leaks
from oddnodes.core.model.learned import Learned, learn, resolve
from oddnodes.core.model.model import Model
from oddnodes.core.model.recipe import BaseRecipe
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.model.scoring import account_scores, count_alerts, tabulate
from oddnodes.core.model.summaries import Leak, ModelMetrics, ModelSummary
from oddnodes.core.model.training import ENOUGH_LICIT
from oddnodes.core.types import Progress, no_progress, part_of


def fit_model(
    graph: Graph, recipe: BaseRecipe, progress: Progress = no_progress
) -> Fitted[Model, Tables]:
    recipe = resolve(graph, recipe)
    learned = learn(graph, recipe, part_of(progress, 0, 0.75))
    model, ensemble = learned.model, learned.ensemble
    scores = account_scores(model, graph, learned.prediction, learned.folds)
    tables = tabulate(ensemble, learned.features, learned.folds)

    progress(0.75, "evaluating")
    metrics = _metrics(graph, recipe, learned, scores, part_of(progress, 0.8, 1))
    columns, counts = MergedColumns(ensemble), count_alerts(model.scale, scores)
    leaks = likely_leaks(graph) if model.supervised else []
    notes = _label_notes(graph, learned) + _leak_notes(leaks)
    if (spent := counts.alerts - counts.known_alerts) != learned.budget:
        cause = "Too few accounts" if spent == np.sum(~scores.known) else "Tied scores"
        notes.append(f"{cause} give {spent} alerts for a budget of {learned.budget}.")
    summary = ModelSummary(
        **vars(counts),
        supervised=model.supervised,
        budget=learned.budget,
        metrics=metrics,
        importance=columns.importance(columns.merge(learned.sampled).contributions),
        likely_leaks=leaks,
        notes=notes,
    )
    told = (each.summary(learned.features[name]) for name, each in ensemble.detectors.items())
    laws = next((found for found in told if found.laws), DetectorSummary())
    return Fitted(recipe, model, scores, tables, summary, laws)


def _metrics(
    graph: Graph, recipe: BaseRecipe, learned: Learned, scores: AccountScores, progress: Progress
) -> ModelMetrics | None:
    tested = learned.tested
    if not len(tested):
        return None
    held_out = all_metrics(graph.labels[tested], scores.table.score[tested], scores.alert[tested])
    to_beat = baselines(graph, recipe, learned)
    try:
        over_time, reason = backtest(graph, recipe, progress), None
    except NoBacktestError as error:
        over_time, reason = None, str(error)
    return ModelMetrics(
        **vars(held_out), baselines=to_beat, backtest=over_time, backtest_reason=reason
    )


def _label_notes(graph: Graph, learned: Learned) -> list[str]:
    licit, illicit = (int(np.count_nonzero(graph.labels == label)) for label in (0, 1))
    fits = [fit for member in learned.model.members.values() for fit in member.fits]
    notes = []
    if not fits:
        notes.append("No labels were used: a score says how unusual a node is, not how illicit.")
    elif licit + illicit > (most := min(each.most_nodes for each in learned.trainings.values())):
        notes.append(f"Each fit learned from a sample of at most {most} labelled nodes.")
    if any(fit.guide_weight for fit in fits):
        notes.append("Illicit labels are few, so a score also counts how unusual a node is.")
    boosted = any(training.classifier == "lightgbm" for training in learned.trainings.values())
    if boosted and licit < ENOUGH_LICIT and (graph.labels == UNLABELLED).any():
        notes.append(
            "Licit labels are few, so unlabelled accounts stood in for more. Scores rank the "
            "accounts, but are not probabilities."
        )
    if not len(learned.tested):
        labelled = licit + illicit
        cause = (
            "the evaluation holds no labelled node out" if labelled else "the graph has no labels"
        )
        notes.append(f"There are no metrics: {cause}.")
    elif graph.external.any():
        notes.append("The metrics leave out other institutions' accounts.")
    return notes


def _leak_notes(leaks: list[Leak]) -> list[str]:
    return [
        f"The feature {leak.feature!r} alone picks out illicit nodes, so it is likely a leak. "
        "Unless it is known before an investigation, remove it and fit again."
        for leak in leaks
    ]
