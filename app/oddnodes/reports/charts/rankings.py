"""The charts that comparisons and experiments share."""

from collections.abc import Mapping

import numpy as np

from oddnodes.core.change.options import MEASURES
from oddnodes.core.change.pictures import Pictures, RankDots
from oddnodes.core.change.results import ListMetrics
from oddnodes.core.experiments.summary import RankingResult
from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import COLOURS, HALF_WIDTH, THIRD_WIDTH, Plot, colour
from oddnodes.reports.wording import words

_MOST_POINTS = 150


def rank_plots(pictures: Pictures) -> list[Plot]:
    return [_rank_plot(name, dots, pictures.nodes) for name, dots in pictures.ranks.items()]


def curves_against_k(
    results: Mapping[str, ListMetrics | RankingResult], titles: dict[str, str]
) -> list[Plot]:
    """Precision and recall of each ranking. The single measures stay in the background."""
    plots = []
    for name in ("precision", "recall"):
        curves = {ranking: getattr(found, f"{name}_at_k") for ranking, found in results.items()}
        if not all(curves.values()):
            continue
        length = len(next(iter(curves.values())))
        k = np.unique(np.linspace(1, length, _MOST_POINTS).round().astype(int))
        across = axes.linear("k, the number of accounts reviewed", length, whole=True)
        title = name.capitalize()
        plot = Plot(f"{title} against k", across, axes.share(title), HALF_WIDTH, 270)
        for measure in [ranking for ranking in curves if ranking in MEASURES]:
            plot.line(k, np.array(curves[measure])[k - 1], "faint", "single measures")
        for number, ranking in enumerate(name for name in curves if name not in MEASURES):
            style = colour(number) + " dashed" * (number >= COLOURS)
            plot.line(k, np.array(curves[ranking])[k - 1], style, titles[ranking])
        plots.append(plot)
    return plots


def _rank_plot(measure: str, ranks: RankDots, nodes: int) -> Plot:
    earlier, later = axes.ranks("Earlier rank", nodes), axes.ranks("Later rank", nodes)
    plot = Plot(words(measure), earlier, later.reversed(), THIRD_WIDTH, 256)
    plot.line([1, nodes], [1, nodes], "faint")
    plot.dots(ranks.sample[0], ranks.sample[1], "cloud")
    for node, before, after in zip(ranks.top_ids, *ranks.top, strict=True):
        plot.dots([before], [after], "c1", title=f"{node}: from rank {before:,} to {after:,}")
    return plot
