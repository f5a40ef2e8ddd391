"""The charts of models and scorings."""

import numpy as np

from oddnodes.core.types import Plain
from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import FULL_WIDTH, HALF_WIDTH, Plot, name_room

BASELINES = {"without_graph": "Without the graph", "degree": "Degree alone"}


def precision_recall(metrics: Plain | None) -> Plot | None:
    if not (metrics and metrics["curve"]):
        return None
    recall = axes.share("Recall: share of the illicit nodes found")
    precision = axes.share("Precision: share that is illicit")
    plot = Plot("Precision against recall", recall, precision, HALF_WIDTH, 330)
    plot.line([0, 1], [metrics["base_rate"]] * 2, "grey dashed", "Chance")
    for style, (name, title) in zip(("c2", "c3"), BASELINES.items(), strict=True):
        if baseline := (metrics.get("baselines") or {}).get(name):
            plot.line(*_steps(baseline["curve"]), style, title)
    plot.line(*_steps(metrics["curve"]), "c0 strong", "This model")
    if metrics["alerts"]:
        plot.dots([metrics["recall"]], [metrics["precision"]], "c1 large", "Alert threshold")
    return plot


def by_period(metrics: Plain | None) -> Plot | None:
    if not (metrics and metrics["backtest"]):
        return None
    periods = metrics["backtest"]["periods"]
    across = axes.categories("Period", [period["period"] for period in periods])
    up = axes.linear("Average precision", 1)
    plot = Plot("Average precision by period", across, up, FULL_WIDTH, 230)
    for name, style, title in (
        ("base_rate", "grey", "Chance"),
        ("average_precision", "c0", "This model"),
    ):
        points = range(len(periods)), [period[name] for period in periods]
        plot.line(*points, style, title)
        plot.dots(*points, style)
    return plot


def law_plot(law: str, line: Plain, points: Plain) -> Plot | None:
    """None where every node has a zero on an axis."""
    if not points["outliers"]:
        return None
    ids, x, y = ([point[part] for point in points["outliers"]] for part in ("node", "x", "y"))
    across = axes.logarithmic(points["x_label"].capitalize(), points["x"] + x)
    up = axes.logarithmic(points["y_label"].capitalize(), points["y"] + y)
    plot = Plot(f"The {law} law", across, up, FULL_WIDTH, 360, margin=name_room(ids) + 8)
    plot.dots(points["x"], points["y"], "cloud", "Nodes, thinned where they crowd")
    along = np.geomspace(across.start, across.stop, 200)
    with np.errstate(all="ignore"):
        fitted = line["coefficient"] * along ** line["exponent"]
    plot.line(along, fitted, "c0", "Fitted: y = {coefficient:.4g} x^{exponent:.4g}".format(**line))
    plot.name(ids, x, y)
    plot.dots(x, y, "c1 large", "Highest scores on this law")
    return plot


def _steps(curve: Plain) -> tuple[list[float], list[float]]:
    """Steps, as average precision counts them. A slope would flatter tied scores."""
    recall = np.repeat([0, *curve["recall"]], 2)[1:-1]
    return recall.tolist(), np.repeat(curve["precision"], 2).tolist()
