"""Fusion's rows on a graph, made for a chunk of nodes at a time."""

from functools import cached_property

import numpy as np

from oddnodes.core.detectors.contract import Known, View
from oddnodes.core.detectors.fusion.layout import Layout, Spread
from oddnodes.core.detectors.fusion.oddness import Oddness
from oddnodes.core.detectors.fusion.stories import Stories
from oddnodes.core.features import reach
from oddnodes.core.features.evidence import MOST_NAMED, counterparties
from oddnodes.core.features.neighbourhoods import Links, Summary, links, summarise_over
from oddnodes.core.features.ties import close_ties
from oddnodes.core.features.uploaded import attribute_rows
from oddnodes.core.features.wording import sentence
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 32_768
INNER_FOLDS = 10


class FusionView(View):
    def __init__(
        self, layout: Layout, graph: Graph, own: Array, telling: Oddness | Stories
    ) -> None:
        self.layout, self.graph, self.own, self._telling = layout, graph, own, telling
        self._degree = np.ascontiguousarray(own[:, 0])
        self._tallies: dict[int, tuple[Known, tuple[Array, Nodes]]] = {}
        width = layout.shared_width if layout.spreads else 0
        self.shared = np.empty((graph.node_count, width), np.float32)
        for first in range(0, graph.node_count if width else 0, CHUNK):
            some = slice(first, first + CHUNK)
            uploaded = attribute_rows(layout.attributes, graph, some)
            self.shared[some] = np.hstack([own[some, layout.shared_own], uploaded])[:, :width]
        self.means = self._all_means()

    def rows(self, nodes: Nodes, known: Known) -> Array:
        rows = self.blind_rows(nodes)
        if self.layout.labelled:
            rows[:, self.layout.first_label :] = self.label_rows(nodes, known)
        return rows

    def label_rows(self, nodes: Nodes, known: Known) -> Floats:
        return self._reach(nodes, self.seen(known)[0], self.seen(known), known)

    def training_inputs(self, nodes: Nodes, known: Known, seed: int) -> tuple[Array, Nodes]:
        """Beyond the first hop, a row sees no label of its own inner fold.

        Were only its own label left out, the nodes around one hub would all see the same labels
        but their own, and the trees would learn to read that one from the difference.
        """
        rows = self.blind_rows(nodes)
        if self.layout.labelled:
            labels, counts = self.seen(known)
            fold = np.random.default_rng(seed).integers(
                INNER_FOLDS, size=len(labels), dtype=np.int8
            )
            for hidden in range(INNER_FOLDS):
                inside, places = fold == hidden, np.flatnonzero(fold[nodes] == hidden)
                lost = reach.tally(self.graph, np.where(inside, labels, UNLABELLED))
                visible = np.where(inside, UNLABELLED, labels)
                rows[places, self.layout.first_label :] = self._reach(
                    nodes[places], labels, (visible, counts - lost), Known(visible, -1)
                )
        if not (self.layout.recipe["weighted"] or self.layout.recipe["time_unit"]):
            return rows, nodes
        copied, copies = self._uprooted(rows, known.labels[nodes], seed)
        return np.vstack([rows, copies]), np.append(nodes, nodes[copied])

    def oddness(self, nodes: Nodes) -> Floats:
        assert isinstance(self._telling, Oddness)
        return self._telling.shares(self.blind_rows(nodes))

    def by_name(self, nodes: Nodes, contributions: Floats) -> Floats:
        if isinstance(self._telling, Stories):
            return self._telling.pooled(contributions)
        return contributions

    def _uprooted(self, rows: Array, labels: Array, seed: int) -> tuple[Array, Array]:
        """Illicit rows whose conduct no licit one matches, again, in licit surroundings.

        A newly opened account has no ties yet. Without these rows, the trees would need bad
        company as well as bad conduct before they suspected it.
        """
        licit, illicit = (np.flatnonzero(labels == label) for label in (0, 1))
        conduct = rows[:, self.layout.conduct]
        lowest, highest = (extreme.reduce(conduct[licit]) for extreme in (np.fmin, np.fmax))
        copied = illicit[((conduct[illicit] < lowest) | (conduct[illicit] > highest)).any(axis=1)]
        hosts = np.random.default_rng(seed).choice(licit, len(copied))
        return copied, np.where(self.layout.conduct, rows[copied], rows[hosts])

    def describe(
        self, node: int, column: int, value: float, typical: float, known: Known
    ) -> tuple[str, list[str]]:
        layout = self.layout
        text = sentence(layout.columns[column], value, typical, layout.recipe)
        if column < layout.first_spread:
            return text, counterparties(self.graph, layout.columns[column], node, layout.recipe)
        if column < layout.first_label:
            spread, place = layout.spread_of[column - layout.first_spread]
            found = self._behind_spread(node, spread, place, value, typical)
        else:
            found = reach.behind(self.graph, layout.columns[column], node, *self.seen(known))
        return text, self.graph.ids.take(found[:MOST_NAMED])

    def seen(self, known: Known) -> tuple[Array, Nodes]:
        """The labels of this graph's nodes, and their tally."""
        if id(known) not in self._tallies:
            self._tallies[id(known)] = known, self._tally(known)
        return self._tallies[id(known)][1]

    def _tally(self, known: Known) -> tuple[Array, Nodes]:
        return known.labels, reach.tally(self.graph, known.labels)

    def _rings(self, nodes: Nodes, known: Known) -> Floats:
        return reach.rings(reach.Search(self.graph), nodes.astype(np.int64), known.labels)

    def _reach(
        self, nodes: Nodes, labels: Array, further: tuple[Array, Nodes], known: Known
    ) -> Floats:
        tied = []
        if self.layout.structure:
            ties = close_ties(self.graph)
            tied = [Links(*ties[:2]), ties.weighed(ties.strength), self._ties["ties"]]
        near = reach.close_by(
            self.graph, nodes, labels, further, self._degree, self.layout.directed, tied
        )
        return reach.joined(near, self._rings(nodes, known))

    def _all_means(self) -> Array:
        means = np.empty_like(self.shared)
        for first in range(0, len(means) if means.size else 0, CHUNK):
            nodes = np.arange(first, min(first + CHUNK, len(means)), dtype=np.int32)
            means[nodes] = self._means(nodes)
        return means

    def _means(self, nodes: Nodes) -> Floats:
        return summarise_over(
            links(self.graph, "all"), self.shared, nodes, self.shared.shape[1]
        ).mean

    def blind_rows(self, nodes: Nodes) -> Array:
        """Whole rows, with NaN in the label columns."""
        layout = self.layout
        rows = np.empty((len(nodes), len(layout.columns)), np.float32)
        rows[:, layout.first_label :] = np.nan
        for first in range(0, len(nodes), CHUNK):
            some = nodes[first : first + CHUNK]
            blocks = [self.own[some], attribute_rows(layout.attributes, self.graph, some)]
            summaries: dict[tuple[str, bool], Summary] = {}
            blocks += [self._spread(spread, some, summaries) for spread in layout.spreads]
            np.concatenate(blocks, axis=1, out=rows[first : first + CHUNK, : layout.first_label])
        return rows

    def _spread(
        self, spread: Spread, nodes: Nodes, summaries: dict[tuple[str, bool], Summary]
    ) -> Array:
        if spread.statistic == "difference":
            return self.shared[nodes] - self.means[nodes]
        width, far = self.layout.width(spread), spread.statistic == "two_hop_mean"
        if (spread.among, far) not in summaries:
            table = self.means if far else self.shared
            summaries[spread.among, far] = summarise_over(self._links(spread), table, nodes, width)
        return getattr(summaries[spread.among, far], "mean" if far else spread.statistic)[:, :width]

    def _links(self, spread: Spread) -> Links:
        if spread.among in ("in", "out", "all"):
            return links(self.graph, spread.among)
        return self._ties[spread.among]

    @cached_property
    def _ties(self) -> dict[str, Links]:
        ties = close_ties(self.graph)
        return {
            "ties": ties.by_overlap(self._degree),
            "tied_in": ties.weighed(ties.payer),
            "tied_out": ties.weighed(ties.payee),
        }

    def _behind_spread(
        self, node: int, spread: Spread, place: int, value: float, typical: float
    ) -> Nodes:
        """The neighbours that pull the statistic furthest from what is typical."""
        others = self._links(spread).of(node)
        values = (self.means if spread.statistic == "two_hop_mean" else self.shared)[others, place]
        upwards = (value > typical) != (spread.statistic == "difference")
        if spread.statistic in ("maximum", "minimum"):
            upwards = spread.statistic == "maximum"
        others, values = others[~np.isnan(values)], values[~np.isnan(values)].astype(np.float64)
        pull = values if upwards else -values
        if not len(pull):
            return others
        order = np.argsort(-pull, kind="stable")
        least = pull[
            order[0 if spread.statistic in ("maximum", "minimum") else (len(pull) - 1) // 2]
        ]
        return others[order[pull[order] >= least]]
