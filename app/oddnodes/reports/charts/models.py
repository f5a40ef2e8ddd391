"""The charts of models and scorings."""

from typing import TYPE_CHECKING

import numpy as np

from oddnodes.core.learning.metrics import Curve, Metrics, RankingMetrics
from oddnodes.core.model.summaries import Backtest, ModelMetrics
from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import HALF_WIDTH, Plot

if TYPE_CHECKING:
    from oddnodes.core.detectors.fitted import LawPlot, Line

_LONGEST_TICK = 10


def baselines(metrics: Metrics | None) -> dict[str, RankingMetrics]:
    if not (isinstance(metrics, ModelMetrics) and (found := metrics.baselines)):
        return {}
    titled = {"Without the graph": found.without_graph, "Degree alone": found.degree}
    return {title: baseline for title, baseline in titled.items() if baseline}


def precision_recall(metrics: Metrics | None) -> Plot | None:
    if not (metrics and metrics.curve):
        return None
    recall = axes.share("Recall: share of the illicit ones found")
    precision = axes.share("Precision: share that is illicit")
    plot = Plot("Precision against recall", recall, precision, HALF_WIDTH, 290)
    plot.line([0, 1], np.full(2, metrics.base_rate), "grey dashed", "Chance")
    for style, (title, baseline) in zip(("c2", "c3"), baselines(metrics).items(), strict=False):
        if baseline.curve:
            plot.line(*_steps(baseline.curve), style, title)
    plot.line(*_steps(metrics.curve), "c0 strong", "This model")
    if metrics.alerts:
        plot.dots([metrics.recall or 0], [metrics.precision or 0], "c1 large", "Alert threshold")
    return plot


def by_period(backtest: Backtest | None) -> Plot | None:
    if not backtest or len(backtest.periods) < 2:
        return None
    periods = backtest.periods
    names = [period.period for period in periods]
    across = axes.categories("Period", names, most_ticks=3)
    if max(map(len, names)) > _LONGEST_TICK:
        across = axes.categories("Period, as in the table", [str(n + 1) for n in range(len(names))])
    up = axes.linear("Average precision", 1)
    plot = Plot("Average precision by period", across, up, HALF_WIDTH, 230)
    for heights, style, title in (
        ([period.base_rate for period in periods], "grey", "Chance"),
        ([period.average_precision for period in periods], "c0", "This model"),
    ):
        points = range(len(periods)), np.array(heights, float)
        plot.line(*points, style, title)
        plot.dots(*points, style)
    return plot


def law_plot(law: str, line: "Line", points: "LawPlot") -> Plot | None:
    """None where every node has a zero on an axis."""
    if not (outliers := points.outliers):
        return None
    x, y = [point.x for point in outliers], [point.y for point in outliers]
    across = axes.logarithmic(points.x_label.capitalize(), points.x + x)
    up = axes.logarithmic(points.y_label.capitalize(), points.y + y)
    plot = Plot(f"The {law} law", across, up, HALF_WIDTH, 320, margin=20)
    plot.dots(points.x, points.y, "cloud", "Accounts, thinned where they crowd")
    along = np.geomspace(across.start, across.stop, 200)
    with np.errstate(all="ignore"):
        fitted = line.coefficient * along**line.exponent
    plot.line(along, fitted, "c0", f"Fitted: y = {line.coefficient:.4g} x^{line.exponent:.4g}")
    plot.name([point.node for point in outliers], x, y)
    plot.dots(x, y, "c1 large", "Highest scores on this law")
    return plot


def _steps(curve: Curve) -> tuple[list[float], list[float]]:
    """Steps, as average precision counts them. A slope would flatter tied scores."""
    recall = np.repeat([0, *curve.recall], 2)[1:-1]
    return recall.tolist(), np.repeat(curve.precision, 2).tolist()
