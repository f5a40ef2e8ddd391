"""Fitting `timeline` to a graph: the model, its out-of-fold scores and its forward test."""

from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.examples import Examples
from oddnodes.core.detectors.timeline.forward import ForwardTest, forward_test
from oddnodes.core.detectors.timeline.graph_feed import GraphFeed
from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.scoring import TimelineScores, Watch, score_feed
from oddnodes.core.detectors.timeline.thresholds import budget_threshold
from oddnodes.core.detectors.timeline.training import train
from oddnodes.core.graph.index import Graph
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Progress, no_progress, part_of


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
    watch: Watch | None = None,
    workspace: Workspace = HERE,
) -> Fit:
    """`alert_rate` is the share of the transfers to flag.

    `test_from` starts the forward test, in the graph's unit; by default it has the last 30%.
    """
    progress(0, "putting transfers in order")
    source = GraphFeed.of(graph, Encoding.of(graph, options), workspace)
    examples = Examples.of(source.feed, workspace)
    own_nodes = ~graph.external if len(graph.external) else np.ones(graph.node_count, bool)
    forward = None
    if evaluate:
        progress(0, "testing forward in time")
        own = own_nodes[np.argsort(source.account)]
        forward = forward_test(source.feed, own, options, alert_rate, seed, test_from, workspace)

    model = train(examples, options, seed, part_of(progress, 0.2, 0.75), workspace=workspace)
    scoring = part_of(progress, 0.75, 0.95)
    scores = score_feed(model, source, examples.fold, scoring, watch, workspace)
    threshold = budget_threshold(scores.transfers, alert_rate, workspace)
    return Fit(replace(model, threshold=threshold), scores, forward)
