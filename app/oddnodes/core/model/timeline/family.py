"""Fitting `timeline`, and scoring a graph with it."""

from collections.abc import Callable

import numpy as np

from oddnodes.core.detectors.fitted import DetectorSummary
from oddnodes.core.detectors.timeline import fitting, scoring
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.scoring import TimelineScores
from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.families import Family, Fitted, Scored
from oddnodes.core.model.recipe import BaseRecipe, NoEvaluation, Temporal
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import AccountScores, Prediction, account_table, own_accounts
from oddnodes.core.model.scoring import count_alerts
from oddnodes.core.model.stability import drift_of
from oddnodes.core.model.summaries import ColumnDrift, ScoringSummary, TimelineSummary
from oddnodes.core.model.table import NULL, ScoreTable
from oddnodes.core.model.timeline.explaining import log_odds_of
from oddnodes.core.model.timeline.live import LiveTimeline
from oddnodes.core.model.timeline.metrics import LEARNED_FROM, forward_metrics, later_metrics
from oddnodes.core.model.timeline.notable import Notable
from oddnodes.core.model.timeline.stored import Timeline, TransferTables
from oddnodes.core.model.times import split_time
from oddnodes.core.partitions.ordering import Ordering
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats, Progress, no_progress, part_of
from oddnodes.errors import InvalidInputError


def fit_model(
    graph: Graph, recipe: BaseRecipe, progress: Progress = no_progress, workspace: Workspace = HERE
) -> Fitted[Timeline, TransferTables]:
    evaluation = recipe.evaluation or Temporal()
    if recipe.preset or not isinstance(evaluation, Temporal | NoEvaluation):
        raise InvalidInputError(
            "`timeline` is tested forward in time, and has no preset. Leave out `preset`, and "
            "give `evaluation` the kind `temporal` or `none`."
        )
    test_from = None
    if isinstance(evaluation, Temporal) and evaluation.test_from is not None:
        test_from = split_time(graph, evaluation)
    notable = Notable(max(len(graph.transfers), 1), workspace)
    fit = fitting.fit(
        graph,
        TimelineOptions.model_validate(recipe.options),
        alert_rate=recipe.alert_rate,
        seed=recipe.seed,
        evaluate=isinstance(evaluation, Temporal),
        test_from=test_from,
        progress=progress,
        watch=notable,
        workspace=workspace,
    )
    own = own_accounts(graph)
    budget = max(1, round(recipe.alert_rate * int(own.sum())))
    scale = Scale.fit(fit.scores.accounts, own & (graph.labels != 1), budget)
    fitted_until = float(np.nanmax(graph.transfers.time))
    model = Timeline(fit.model, scale, Profile.of(notable.recent_rows), fitted_until)
    progress(0.95, "ranking transfers")
    accounts, tables = _tabulate(model, graph, fit.scores, notable, workspace)
    notes = [LEARNED_FROM[fit.model.supervision]]
    if fit.forward:
        evaluation = Temporal(test_from=fit.forward.test_from)
    else:
        notes.append("There are no metrics: a forward test needs labels, and an `evaluation`.")
    summary = TimelineSummary(
        **vars(count_alerts(scale, accounts)),
        supervised=fit.model.supervision != "none",
        supervision=fit.model.supervision,
        budget=budget,
        transfer_threshold=fit.model.threshold,
        transfer_alerts=int(np.count_nonzero(tables.transfers.columns["alert"])),
        metrics=forward_metrics(fit.forward, graph.time_unit) if fit.forward else None,
        importance=notable.importance(fit.model),
        likely_leaks=[],
        notes=notes,
    )
    recipe = recipe.model_copy(update={"evaluation": evaluation})
    return Fitted(recipe, model, accounts, tables, summary, DetectorSummary())


def score_graph(
    model: Timeline, graph: Graph, progress: Progress = no_progress, workspace: Workspace = HERE
) -> Scored[TransferTables]:
    notable, columns = Notable(max(len(graph.transfers), 1), workspace), model.detector.columns
    progress(0, "putting transfers in order")
    source = scoring.feed_for(model.detector, graph, workspace)
    replaying = part_of(progress, 0.1, 0.9)
    scores = scoring.score_feed(model.detector, source, None, replaying, notable, workspace)
    del source
    progress(0.9, "ranking transfers")
    accounts, tables = _tabulate(model, graph, scores, notable, workspace)
    place = {column.name: at for at, column in enumerate(columns)}
    read = [place[name] for name in model.detector.column_names]
    moved = model.profile.stability(notable.recent_rows[:, read]).tolist()
    drifts = [
        ColumnDrift(columns[at].name, columns[at].title, psi)
        for at, psi in zip(read, moved, strict=True)
        if columns[at].group not in ("labels", "calendar")
    ]
    metrics, note = later_metrics(model, graph, tables.transfers)
    summary = ScoringSummary(
        **vars(count_alerts(model.scale, accounts)),
        metrics=metrics,
        metrics_with_known=None,
        drift=drift_of(model.scale, accounts, ~accounts.external & ~accounts.known, drifts),
        notes=[note],
    )
    return Scored(accounts, tables, summary)


def scorer(model: Timeline) -> Callable[[Graph], Floats]:
    """Each account's best transfer without fading, as on the day on which it was made."""

    def score(graph: Graph) -> Floats:
        scores, best = scoring.score(model.detector, graph).scores, np.zeros(graph.node_count + 1)
        for end in (graph.transfers.source, graph.transfers.target):
            np.maximum.at(best, end, scores.transfers)
        return best[:-1]  # the last took the blank ends

    return score


def _tabulate(
    model: Timeline, graph: Graph, scores: TimelineScores, notable: Notable, workspace: Workspace
) -> tuple[AccountScores, TransferTables]:
    raw, transfers = log_odds_of(scores.accounts), graph.transfers
    no_fold = np.full(graph.node_count, NULL)
    prediction = Prediction(scores.accounts, raw, {})
    table = account_table(model.scale, prediction, graph.labels, no_fold, graph.external)
    own = np.append(own_accounts(graph), False)

    def is_alert(rows: slice) -> Array:
        alert = scores.transfers[rows] >= model.detector.threshold
        return alert & (own[transfers.source[rows]] | own[transfers.target[rows]])

    size = len(transfers)
    falling = Ordering.of(workspace.computed(size, lambda rows: -scores.transfers[rows]), workspace)
    rank = falling.unsorted(workspace.numbers(1, size + 1, np.int32))
    alerts = {"alert": workspace.computed(size, is_alert)}
    return AccountScores(graph.ids, table, raw, graph.labels == 1), TransferTables(
        ScoreTable(scores.transfers, falling.order(), rank, alerts),
        scores.best_transfer,
        scores.loops,
        scores.folds,
        notable.transfers,
        notable.leading,
    )


FAMILY = Family(
    Timeline, TransferTables, fit_model, score_graph, scorer, LiveTimeline, reads_pairs=False
)
