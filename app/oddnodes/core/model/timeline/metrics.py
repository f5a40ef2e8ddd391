"""How well `timeline` does on what came after its fit."""

import numpy as np

from oddnodes.core.detectors.timeline.forward import ForwardTest
from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.wording import date, span
from oddnodes.core.learning.metrics import Metrics, all_metrics, metrics_of_many
from oddnodes.core.model.scores import own_accounts
from oddnodes.core.model.summaries import Backtest, ModelMetrics, PeriodMetrics
from oddnodes.core.model.table import ScoreTable
from oddnodes.core.model.timeline.stored import Timeline
from oddnodes.core.partitions.stretches import count_where, stretches
from oddnodes.core.types import Array

LEARNED_FROM: dict[Supervision, str] = {
    "flags": "The model learned from flagged transfers.",
    "labels": "The model learned from labelled accounts, and from known typologies.",
    "positives": "The model learned from illicit examples alone, and from known typologies.",
    "none": "No labels were used: a score says how like a known typology the transfers are.",
}


def forward_metrics(test: ForwardTest, unit: TimeUnit | None) -> ModelMetrics:
    """The forward test is the only one, so it is both the model's figure and its backtest."""
    periods = [
        PeriodMetrics(**vars(period.metrics), period=span(period.first, period.last, unit))
        for period in test.periods
    ]
    backtest = Backtest(
        **vars(test.metrics),
        test_from=test.test_from,
        measured_on=test.measured_on,
        periods=periods,
    )
    return ModelMetrics(
        **vars(test.metrics),
        judged=test.judged,
        baselines=None,
        backtest=backtest,
        backtest_reason=None,
    )


def later_metrics(model: Timeline, graph: Graph, table: ScoreTable) -> tuple[Metrics | None, str]:
    """On the transfers after the fitted graph's last one, with a note that says what is judged."""
    transfers, after = graph.transfers, f"after {date(model.fitted_until, graph.time_unit)}"

    def is_later(rows: slice) -> Array:
        return transfers.time[rows] > model.fitted_until

    def outcome(rows: slice) -> tuple[Array, Array, Array]:
        later, alert = is_later(rows), table.columns["alert"]
        return transfers.flag[rows][later] == 1, table.score[rows][later], alert[rows][later]

    if count_where(len(transfers.flag), lambda rows: (transfers.flag[rows] == 1) & is_later(rows)):
        metrics = metrics_of_many(len(transfers), outcome)
        return metrics, f"The metrics judge the transfers {after}. Unflagged ones count as licit."

    # A label raises the scores of later transfers, so only those before it may speak for it.
    known_at = graph.label_time if len(graph.label_time) else np.full(graph.node_count, np.nan)
    deadline = np.append(np.where(graph.labels == 1, known_at, np.inf), np.nan)
    best = np.full(graph.node_count, -1.0)
    for rows in stretches(len(transfers)):
        later = np.flatnonzero(is_later(rows))
        for end in (transfers.source[rows], transfers.target[rows]):
            counted = later[transfers.time[rows][later] <= deadline[end[later]]]
            np.maximum.at(best, end[counted], table.score[rows][counted])
    judged = own_accounts(graph) & (best >= 0)
    illicit = (graph.labels[judged] == 1).astype(np.int8)
    if not illicit.any():
        return None, f"There are no metrics: the graph has no flag or dated report {after}."
    metrics = all_metrics(illicit, best[judged], best[judged] >= model.detector.threshold)
    return metrics, (
        f"The metrics judge accounts by their best transfer {after} and before any report on "
        "them. Unreported accounts count as licit."
    )
