"""Where a temporal evaluation splits the nodes."""

import numpy as np

from oddnodes.core.graph.calendar import iso_seconds
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
from oddnodes.core.model.recipe import Temporal
from oddnodes.core.types import Floats
from oddnodes.errors import InvalidInputError

PAST_SHARE = 0.7


def node_times(graph: Graph) -> tuple[Floats, TimeUnit]:
    """Each node's own time or, failing that column, the time of its first transfer."""
    if graph.node_time_unit:
        return graph.node_time, graph.node_time_unit
    if not graph.time_unit:
        raise InvalidInputError(
            "A temporal `evaluation` needs times. Upload the graph with `node_time`, or with a "
            "`time` column in its edges."
        )
    if "first_transfer" not in graph.derived:
        first, pair_time = np.full(graph.node_count, np.nan), graph.time[graph.row_start[:-1]]
        for ends in (graph.source, graph.target):
            np.fmin.at(first, ends, pair_time)
        graph.derived["first_transfer"] = first
    return graph.derived["first_transfer"], graph.time_unit


def split_time(graph: Graph, evaluation: Temporal) -> float:
    times, unit = node_times(graph)
    if evaluation.test_from is None:
        times = np.sort(times[(graph.labels != UNLABELLED) & ~np.isnan(times)])
        if not len(times):
            return 0.0
        later_than_first = min(times.searchsorted(times[0], "right"), len(times) - 1)
        return float(times[max(int(PAST_SHARE * len(times)), later_than_first)])
    if not isinstance(evaluation.test_from, str):
        return evaluation.test_from
    if unit != "seconds":
        raise InvalidInputError(
            "The graph's times are plain numbers, so give `evaluation.test_from` as a JSON number."
        )
    try:
        return iso_seconds(evaluation.test_from)
    except ValueError:
        raise InvalidInputError(
            f"`evaluation.test_from` is {evaluation.test_from!r}. Give a date such as 2024-03-01, "
            "or epoch seconds as a JSON number."
        ) from None
