"""Fitting `timeline` to a graph: the model, its out-of-fold scores and its forward test."""

from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.examples import Examples
from oddnodes.core.detectors.timeline.feed import GraphFeed
from oddnodes.core.detectors.timeline.forward import ForwardTest, forward_test
from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.scoring import TimelineScores, collect_scores, replay
from oddnodes.core.detectors.timeline.thresholds import budget_threshold, structuring_floor
from oddnodes.core.detectors.timeline.training import train
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Fit:
    model: TimelineModel
    scores: TimelineScores  # each transfer's from trees that never saw it
    forward: ForwardTest | None


def fit(
    graph: Graph,
    options: TimelineOptions,
    *,
    alert_rate: float = 0.01,
    seed: int = 0,
    evaluate: bool = True,
    test_from: float | None = None,
    progress: Progress = no_progress,
) -> Fit:
    """`alert_rate` is the share of the transfers, and of the institution's own accounts, to flag.

    `test_from` starts the forward test, in the graph's unit; by default it has the last 30%.
    """
    source = GraphFeed.of(graph, Encoding.of(graph, options))
    feed, examples = source.feed, Examples.of(source.feed)
    own_nodes = ~graph.external if len(graph.external) else np.ones(graph.node_count, bool)
    forward = None
    if evaluate:
        progress(0, "testing forward in time")
        own = own_nodes[np.argsort(source.account)]
        forward = forward_test(feed, own, options, alert_rate, seed, test_from)

    model = train(examples, options, seed, lambda done, stage: progress(0.2 + 0.6 * done, stage))
    replayed = replay(
        model, feed, examples.fold, lambda done, stage: progress(0.8 + done / 5, stage)
    )
    floor = structuring_floor(replayed.log_odds, replayed.structuring, feed.flag)
    log_odds = np.maximum(replayed.log_odds, floor.at(replayed.structuring))
    del replayed
    scores = collect_scores(model, source, log_odds, examples.fold)
    model = replace(
        model,
        floor=floor,
        threshold=budget_threshold(scores.transfers, alert_rate),
        account_threshold=budget_threshold(scores.accounts[own_nodes], alert_rate),
    )
    return Fit(model, scores, forward)
