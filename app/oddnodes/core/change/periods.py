"""A timed graph's rows, period by period."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddnodes.core.change.options import Period
from oddnodes.core.change.results import Compared, PeriodSummary, Span
from oddnodes.core.change.snapshots import places
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.calendar import END_OF_CALENDAR
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.graph.wording import DAY
from oddnodes.core.types import Array, Floats
from oddnodes.errors import InvalidInputError

MOST_PERIODS = 2000
ROWS_AT_ONCE = 2**21


class Periods(NamedTuple):
    """The periods that hold any row, in order."""

    labels: list[str]
    spans: list[Span]
    of_row: Array  # len(labels) for a row without a time

    def rows(self, period: int) -> Array:
        return np.flatnonzero(self.of_row == period)


def split_periods(graph: Graph, period: Period) -> Periods:
    if not graph.timed:
        raise InvalidInputError(
            "period: the graph has no times. Upload it with a `time` column, "
            "or compare two graphs with `before` and `after`."
        )
    if isinstance(period, str) and graph.time_unit != "seconds":
        raise InvalidInputError(
            f"period: the graph's times are plain numbers, which have no {period}s. "
            "Give a number in their unit, such as 1."
        )
    blocks = [slice(row, row + ROWS_AT_ONCE) for row in range(0, len(graph.time), ROWS_AT_ONCE)]
    starts: Floats = np.empty(0)
    for block in blocks:
        starts = np.union1d(starts, _starts(graph.time[block], period))
        starts = starts[~np.isnan(starts)]
        if len(starts) > MOST_PERIODS or np.isinf(starts).any():
            raise InvalidInputError(
                f"period: that makes more than {MOST_PERIODS} periods. Use a longer one."
            )
    if len(starts) < 2:
        raise InvalidInputError(
            "period: the graph's transfers do not span two such periods. Use a shorter one."
        )
    of_row = np.empty(len(graph.time), np.int16)
    for block in blocks:
        of_row[block] = np.searchsorted(starts, _starts(graph.time[block], period))
    labels = [_label(start, period, graph.time_unit == "seconds") for start in starts.tolist()]
    return Periods(labels, [_span(start, period) for start in starts.tolist()], of_row)


def like_spans(graph: Graph, periods: Periods, later: int) -> Compared:
    """A period and the one before it, cut to one length where the data covers part of one.

    The data is taken to stop inside its last period, or to begin inside its first, if the silence
    at that end is longer than any between the transfers of the two periods.
    """
    before, after = periods.spans[later - 1 : later + 1]
    is_first, is_last = later == 1, later == len(periods.spans) - 1
    if is_first or is_last:
        earlier_times, later_times = (graph.time[periods.rows(at)] for at in (later - 1, later))
        times = np.append(earlier_times + (after.since - before.until), later_times)
        usual_silence = np.diff(np.sort(times)).max() * (1 + 1e-9)
        began, ended = float(earlier_times.min()), float(later_times.max())
        if not is_first or began - before.since <= usual_silence:
            began = before.since
        if is_last and after.until - ended > usual_silence:
            tick = 1 if graph.time_unit == "seconds" or ended % 1 == 0 else usual_silence * 1e-6
            length = min(ended + tick - after.since, before.until - began)
            return Compared(
                Span(began, began + length), Span(after.since, after.since + length), False
            )
        if began > before.since:
            length = min(before.until - began, after.until - after.since)
            before, after = (Span(span.until - length, span.until) for span in (before, after))
            return Compared(before, after, False)
    return Compared(before, after, True)


def compared_rows(
    graph: Graph, periods: Periods, later: int, compared: Compared | None
) -> tuple[Array, Array]:
    earlier_rows, later_rows = periods.rows(later - 1), periods.rows(later)
    if compared is None or compared.whole_periods:
        return earlier_rows, later_rows
    return within(graph, earlier_rows, compared.before), within(graph, later_rows, compared.after)


def within(graph: Graph, rows: Array, span: Span) -> Array:
    time = graph.time[rows]
    return rows[(span.since <= time) & (time < span.until)]


def ends_of(graph: Graph, rows: Array) -> Array:
    """A mask of the nodes that these rows name."""
    pair = np.searchsorted(graph.row_start, rows, "right") - 1
    named = np.zeros(graph.node_count, bool)
    named[graph.source[pair]] = named[graph.target[pair]] = True
    return named


def most_pairs(graph: Graph, periods: Periods) -> int:
    """The number of distinct pairs in the busiest period."""
    opens = np.append(True, periods.of_row[1:] != periods.of_row[:-1])
    opens[graph.row_start[:-1]] = True
    return int(np.bincount(periods.of_row[opens])[: len(periods.labels)].max())


def period_graphs(graph: Graph, period: Period, summary: PeriodSummary) -> tuple[Graph, Graph]:
    """The two graphs behind one period's result. Both are numbered like the result's ids."""
    periods = split_periods(graph, period)
    rows = compared_rows(
        graph, periods, periods.labels.index(str(summary.period)), summary.compared
    )
    pairs = [np.searchsorted(graph.row_start, chosen, "right") - 1 for chosen in rows]
    present = ends_of(graph, np.concatenate(rows))
    ids, place = select_ids(graph.ids, present), places(present)
    before, after = (
        build_graph(
            ids,
            place[graph.source[pair]],
            place[graph.target[pair]],
            graph.amount[chosen],
            count=graph.row_count[chosen] if len(graph.row_count) else None,
            directed=graph.directed,
        )
        for pair, chosen in zip(pairs, rows, strict=True)
    )
    return before, replace(after, labels=graph.labels[present])


def _starts(times: Floats, period: Period) -> Floats:
    if not isinstance(period, str):
        with np.errstate(over="ignore"):
            return np.floor(times / period + 1e-9) * period  # 0.3 / 0.1 is just under 3
    days = np.floor(np.clip(times, -END_OF_CALENDAR, END_OF_CALENDAR) / DAY)
    if period == "day":
        return days * DAY
    if period == "week":
        return (np.floor((days + 3) / 7) * 7 - 3) * DAY  # 1970 began on a Thursday
    months = np.nan_to_num(days).astype(np.int64).astype("M8[D]").astype("M8[M]").astype(np.int64)
    months -= months % {"month": 1, "quarter": 3, "year": 12}[period]
    return np.where(np.isnan(days), np.nan, months.astype("M8[M]").astype("M8[s]").astype(np.int64))


def _span(start: float, period: Period) -> Span:
    if not isinstance(period, str):
        return Span(start, start + period)
    longest = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}[period]
    return Span(start, float(_starts(np.array([start + longest * DAY]), period)[0]))


def _label(start: float, period: Period, dated: bool) -> str:
    if (
        not dated
        or abs(start) > END_OF_CALENDAR
        or not (isinstance(period, str) or period % 1 == 0)
    ):
        return f"{start + 0.0:.15g}"
    moment = np.datetime64(int(start), "s")
    month = moment.astype("M8[M]")
    if period == "quarter":
        return f"{moment.astype('M8[Y]')}-Q{month.astype(np.int64) % 12 // 3 + 1}"
    if isinstance(period, str):
        return str(moment.astype({"month": "M8[M]", "year": "M8[Y]"}.get(period, "M8[D]")))
    return str(moment if period % DAY else moment.astype("M8[D]"))
