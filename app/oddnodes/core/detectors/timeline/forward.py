"""The forward test: fit on the earlier transfers and the labels known by then; judge the later."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from oddnodes.core.detectors.timeline.examples import Examples, count_flags, supervision
from oddnodes.core.detectors.timeline.feed import Feed
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.scoring import best_by_account, replay
from oddnodes.core.detectors.timeline.thresholds import budget_threshold
from oddnodes.core.detectors.timeline.training import train
from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.learning.metrics import Metrics, metrics_of_many
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats
from oddnodes.errors import InvalidInputError

TEST_SHARE = 0.3
PERIODS = 4
MOST_TRANSFERS = 1_000_000  # the latest; a longer test would double the time of a large fit


@dataclass(frozen=True)
class Period:
    """Times are in the graph's unit: those of its first and its last transfer."""

    first: float
    last: float
    metrics: Metrics


@dataclass(frozen=True)
class ForwardTest:
    """In each of the metrics, `nodes` counts whatever is judged, and alerts are the budget's."""

    judged: Literal["transfers", "accounts"]
    measured_on: str
    test_from: float  # in the graph's unit
    trained_on: int  # transfers
    metrics: Metrics
    periods: list[Period]


def forward_test(
    feed: Feed,
    own: Array,
    options: TimelineOptions,
    alert_rate: float,
    seed: int,
    test_from: float | None = None,
    workspace: Workspace = HERE,
) -> ForwardTest | None:
    """None without labels, or with a single time. `own` marks the institution's accounts."""
    feed = feed[max(0, feed.dated - MOST_TRANSFERS) if test_from is None else 0 : feed.dated]
    time, kind = feed.transfers.time, supervision(feed)
    start = time[int((1 - TEST_SHARE) * len(time))] if test_from is None else test_from
    cut = int(time.searchsorted(start))
    if test_from is not None and cut in (0, len(time)):
        raise InvalidInputError("`test_from` must have transfers both before it and from it on.")
    if kind == "none" or cut == 0:
        return None

    # An undated label has no before and after, so a share of those is kept back for the test.
    # Where flags are judged, all are: any of them may stem from the flags to come.
    accounts, undated = feed.accounts, np.isnan(feed.accounts.label_time)
    by_flags = count_flags(feed, 1) > 0
    has_undated = not by_flags and bool((undated & (accounts.label == 1)).any())
    kept_back = np.random.default_rng(seed).random(len(accounts)) < (
        TEST_SHARE if has_undated else 1
    )
    past = known_at(feed, start, kept_back, workspace)
    model = train(Examples.of(past, workspace), options, seed, held_out=False, workspace=workspace)

    # An account's report must not raise the scores by which it is then judged.
    replayed = feed if by_flags else replace(feed, accounts=past.accounts)
    log_odds = replay(model, replayed, workspace=workspace)

    def judge(rows: slice, curve: bool) -> Metrics:
        if by_flags:
            return _at_budget(feed.flag[rows], log_odds[rows], alert_rate, curve, workspace)
        best = best_by_account(feed[rows], log_odds[rows].__getitem__)[0]
        open_question = np.where(undated, kept_back, accounts.label_time >= time[rows.start])
        judged = own & np.isfinite(best) & open_question
        return _at_budget(accounts.label[judged], best[judged], alert_rate, curve, HERE)

    edges = time.searchsorted(np.linspace(time[cut], time[-1], PERIODS + 1)[:-1])
    bounds = [*np.unique(edges).tolist(), len(time)]
    return ForwardTest(
        judged="transfers" if by_flags else "accounts",
        measured_on=_measured_on(by_flags, has_undated, cut, len(time) - cut),
        test_from=float(start),
        trained_on=cut,
        metrics=judge(slice(cut, len(time)), curve=True),
        periods=[
            Period(float(time[first]), float(time[stop - 1]), judge(slice(first, stop), False))
            for first, stop in pairwise(bounds)
        ],
    )


def known_at(feed: Feed, moment: float, kept_back: Array, workspace: Workspace = HERE) -> Feed:
    """The earlier transfers, and the labels known by then or undated and not kept back."""
    accounts, time = feed.accounts, feed.transfers.time
    known = np.where(np.isnan(accounts.label_time), ~kept_back, accounts.label_time < moment)
    label = np.where(known, accounts.label, np.int8(UNLABELLED))
    past = feed[: time.searchsorted(moment)]
    flag = workspace.computed(
        len(past),
        lambda rows: np.where(past.flag_time[rows] < moment, past.flag[rows], np.int8(UNLABELLED)),
    )
    return replace(past, flag=flag, accounts=replace(accounts, label=label))


def _at_budget(
    labels: Array, log_odds: Floats, alert_rate: float, curve: bool, workspace: Workspace
) -> Metrics:
    threshold = budget_threshold(log_odds, alert_rate, workspace)

    def outcome(rows: slice) -> tuple[Array, Array, Array]:
        return labels[rows] == 1, log_odds[rows], log_odds[rows] >= threshold

    return metrics_of_many(len(labels), outcome, curve=curve)


def _measured_on(by_flags: bool, has_undated: bool, earlier: int, later: int) -> str:
    fitted = f"a model fitted on the {earlier:,} before them and the labels known by then"
    if by_flags:
        return f"The last {later:,} transfers, scored by {fitted}. Unflagged ones count as licit."
    text = (
        f"Accounts whose label was not yet known, each ranked by its best among the last {later:,} "
        f"transfers, as scored by {fitted}. Unreported accounts count as licit."
    )
    if has_undated:
        text += f" Of those without a dated label, {TEST_SHARE:.0%} are kept back and judged."
    return text
