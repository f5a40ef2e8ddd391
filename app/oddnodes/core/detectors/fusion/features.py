"""Fusion's rows on a graph, made for a chunk of nodes at a time."""

from functools import cached_property

import numpy as np

from oddnodes.core.algorithms.hashing import id_hashes
from oddnodes.core.algorithms.rings import RingSearch
from oddnodes.core.detectors.contract import Features, Known, all_nodes
from oddnodes.core.detectors.fitted import FusionParameters
from oddnodes.core.detectors.fusion.columns import Among, FusionColumns
from oddnodes.core.features import labels
from oddnodes.core.features.labels import Tally
from oddnodes.core.features.neighbourhoods import Links, Summary, links, summarise_over
from oddnodes.core.features.ties import close_ties
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.types import Array, Floats, Nodes

CHUNK = 32_768
INNER_FOLDS = 10
INNER_SALT = 0x51AB  # keeps these draws apart from those of the outer folds


class FusionFeatures(Features):
    def __init__(
        self,
        parameters: FusionParameters,
        columns: FusionColumns,
        graph: Graph,
        own: Array,
        community: Nodes | None,
    ) -> None:
        self.parameters, self.columns, self.graph = parameters, columns, graph
        self.own, self.community = own, community
        self._degree = np.ascontiguousarray(own[:, columns.place["degree"]])
        self._tallies: dict[int, tuple[Known, Tally]] = {}
        self._links: dict[Among, Links] = {}

    def rows(self, nodes: Nodes, known: Known) -> Array:
        rows = self.label_free_rows(nodes)
        if self.parameters.labels:
            rows[:, self.columns.labels] = self.label_rows(nodes, known)
        return rows

    def training_inputs(
        self, nodes: Nodes, targets: Array, known: Known, seed: int
    ) -> tuple[Array, Nodes]:
        """Beyond the first hop, a row sees no label of its own inner fold.

        Were only its own label left out, the nodes around one hub would all see the same labels
        but their own, and the trees would learn to read that one from the difference.
        """
        rows, draws = self.label_free_rows(nodes), id_hashes(self.graph.ids, seed + INNER_SALT)
        if self.parameters.labels and (known.labels != UNLABELLED).any():
            whole, fold = self.tally(known), (draws % INNER_FOLDS).astype(np.int8)
            for hidden in range(INNER_FOLDS):
                inside, places = fold == hidden, np.flatnonzero(fold[nodes] == hidden)
                lost = labels.tally(self.graph, np.where(inside, whole.labels, UNLABELLED))
                visible = Tally(
                    np.where(inside, UNLABELLED, whole.labels), whole.counts - lost.counts
                )
                rows[places, self.columns.labels] = self._label_values(
                    nodes[places], whole.labels, visible, visible.labels
                )
        if not (self.parameters.local.weighted or self.parameters.local.time_unit):
            return rows, nodes
        copied, copies = self._in_licit_surroundings(rows, targets, draws[nodes])
        return np.vstack([rows, copies]), np.append(nodes, nodes[copied])

    def predict(self, nodes: Nodes) -> Floats:
        return self._surprises(nodes).sum(axis=1)

    def contributions(self, nodes: Nodes) -> Floats:
        surprises = self._surprises(nodes)
        return np.pad(surprises, [(0, 0), (0, len(self.columns.all) - surprises.shape[1])])

    def label_free_rows(self, nodes: Nodes) -> Array:
        """Whole rows, with NaN in the label columns."""
        rows = np.empty((len(nodes), len(self.columns.all)), np.float32)
        rows[:, self.columns.labels] = np.nan
        for first in range(0, len(nodes), CHUNK):
            some, out = nodes[first : first + CHUNK], rows[first : first + CHUNK]
            own = self._with_uploaded(self.own, some)
            blocks = [own, *self._summaries(some, own)]
            np.concatenate(blocks, axis=1, out=out[:, : self.columns.summaries.stop])
        return rows

    def label_rows(self, nodes: Nodes, known: Known) -> Floats:
        seen = self.tally(known)
        return self._label_values(nodes, seen.labels, seen, np.asarray(known.labels))

    def tally(self, known: Known) -> Tally:
        if id(known) not in self._tallies:
            self._tallies[id(known)] = known, self._count_labels(known)
        return self._tallies[id(known)][1]

    @cached_property
    def shared(self) -> Array:
        """The columns that a node's neighbours summarise."""
        return self._shared_part(self.own)

    @cached_property
    def means(self) -> Array:
        """Each node's mean of `shared` over its neighbours."""
        return self._means(all_nodes(self.graph))

    def _shared_part(self, own: Array) -> Array:
        shared = np.empty((len(own), len(self.columns.shared)), np.float32)
        for first in range(0, len(own) if shared.size else 0, CHUNK):
            some = slice(first, first + CHUNK)
            shared[some] = self._with_uploaded(own, some)[:, self.columns.shared]
        return shared

    def _means(self, nodes: Nodes) -> Array:
        among, width = links(self.graph, "all"), self.shared.shape[1]
        means = np.empty((len(nodes), width), np.float32)
        for first in range(0, len(nodes) if width else 0, CHUNK):
            some = slice(first, first + CHUNK)
            means[some] = summarise_over(among, self.shared, nodes[some], width).mean
        return means

    def _own_means(self, nodes: Nodes) -> Array:
        return self.means[nodes]

    def _with_uploaded(self, own: Array, nodes: Nodes | slice) -> Array:
        uploaded = self.parameters.uploaded.transform(self.graph, nodes)
        return np.hstack([own[nodes], uploaded], dtype=np.float32)

    def _surprises(self, nodes: Nodes) -> Floats:
        assert self.parameters.rarity
        rows = self._with_uploaded(self.own, nodes)
        return self.parameters.rarity.contributions(rows, self.columns.place)

    def _summaries(self, nodes: Nodes, own: Array) -> list[Array]:
        blocks: list[Array] = []
        made: dict[tuple[Among, bool], Summary] = {}
        for (among, statistic, *_), width in self.columns.widths.items():
            if statistic == "difference":
                blocks.append(own[:, self.columns.shared] - self._own_means(nodes))
                continue
            far = statistic == "two_hop_mean"
            if (among, far) not in made or made[among, far].total.shape[1] < width:
                table = self.means if far else self.shared
                made[among, far] = summarise_over(self._among(among), table, nodes, width)
            blocks.append(getattr(made[among, far], "mean" if far else statistic)[:, :width])
        return blocks

    def _among(self, among: Among) -> Links:
        if among == "in" or among == "out" or among == "all":
            return links(self.graph, among)
        if not self._links:
            ties = close_ties(self.graph)
            self._links = {
                "ties": ties.by_overlap(self._degree),
                "tied_in": ties.weighed(ties.payer),
                "tied_out": ties.weighed(ties.payee),
            }
        return self._links[among]

    def _count_labels(self, known: Known) -> Tally:
        return labels.tally(self.graph, known.labels)

    def _ring_counts(self, nodes: Nodes, ring_labels: Array) -> Floats:
        return RingSearch(self.graph).count(nodes.astype(np.int64), ring_labels)

    def _label_values(
        self, nodes: Nodes, near: Array, further: Tally, ring_labels: Array
    ) -> Floats:
        """All NaN for a node with no label in reach."""
        values = labels.at_one_hop(self.graph, nodes, near, self.parameters.local.directed)
        values |= labels.at_two_hops(self.graph, nodes, further, self._degree)
        values |= labels.in_rings(self._ring_counts(nodes, ring_labels))
        if self.parameters.position:
            values |= labels.among_ties(self.graph, nodes, near, self._among("ties"))
        rows = np.array([values[name] for name in self.parameters.labels]).T
        rows[~(rows > 0).any(axis=1)] = np.nan
        return rows

    def _in_licit_surroundings(
        self, rows: Array, targets: Array, draws: Array
    ) -> tuple[Array, Array]:
        """The illicit rows whose conduct no licit one matches, and copies set where a licit one is.

        A newly opened account has no ties yet. Without these rows, the trees would need bad
        company as well as bad conduct before they suspected it.
        """
        licit, illicit = np.flatnonzero(targets == 0), np.flatnonzero(targets == 1)
        if not len(licit):
            return licit, rows[:0]
        conduct = rows[:, self.columns.conduct]
        lowest, highest = (extreme.reduce(conduct[licit]) for extreme in (np.fmin, np.fmax))
        copied = illicit[((conduct[illicit] < lowest) | (conduct[illicit] > highest)).any(axis=1)]
        licit = licit[np.argsort(draws[licit])]
        hosts = licit[draws[licit].searchsorted(draws[copied]) % len(licit)]
        return copied, np.where(self.columns.conduct, rows[copied], rows[hosts])
