"""Fusion: everything that the graph says about a node, in one model."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from oddnodes.core.detectors.contract import Detector, Features, Known, all_nodes
from oddnodes.core.detectors.fitted import Communities, FusionParameters, FusionTables, Tables
from oddnodes.core.detectors.fusion.columns import FusionColumns, summary_names
from oddnodes.core.detectors.fusion.features import FusionFeatures
from oddnodes.core.detectors.fusion.live import HUB_ROWS, LiveFeatures
from oddnodes.core.detectors.fusion.options import FusionOptions
from oddnodes.core.detectors.fusion.own import named, own_rows
from oddnodes.core.detectors.fusion.rarity import Rarity
from oddnodes.core.features import position
from oddnodes.core.features.columns import Column
from oddnodes.core.features.labels import label_columns
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.features.membership import Partition, end_shares
from oddnodes.core.features.peers import PeerMedians
from oddnodes.core.features.uploaded import UploadedColumns
from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.cutting import has_more_rows
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Nodes, Progress

NEED_LABELS = ("neighbourhood", "labels")
# A wide feature file would otherwise multiply into thousands of columns.
MOST_SHARED_UPLOADED = 200
MOST_UPLOADED_IN_DETAIL = 16


class Fusion(Detector):
    """Structure, flows, timing, motifs, neighbours' values and nearby labels, as named columns.

    A classifier reads them all. Without one, the score is their `Rarity`.

    Examples
    --------
    >>> from oddnodes.core.graph.toy import toy_graph
    >>> from oddnodes.core.types import no_progress
    >>> graph = toy_graph("ah bh ch dh ef")
    >>> _, features = Fusion.fit(graph, FusionOptions(), False, 0, no_progress)
    >>> graph.ids[features.predict(all_nodes(graph)).argmax()]
    'h'
    """

    parameters: FusionParameters
    guides_classifier = True

    @classmethod
    def fit(
        cls, graph: Graph, options: FusionOptions, supervised: bool, seed: int, progress: Progress
    ) -> tuple[Self, Features]:
        groups = [name for name in options.feature_groups if supervised or name not in NEED_LABELS]
        parameters = _chosen_columns(graph, groups, seed)
        columns = FusionColumns(parameters)
        own, community = _own_table(parameters, columns, graph, progress)
        values = named(columns, own)
        if peers := PeerMedians.fit(graph, values):
            compared = peers.transform(graph, all_nodes(graph), values)
            own = np.hstack([own, np.array(list(compared.values()), np.float32).T])
            values |= compared
        names = [column.name for column in parameters.uploaded.columns]
        uploaded = dict(zip(names, parameters.uploaded.transform(graph).T, strict=True))
        if peers and graph.segment:  # it says whom to compare with, and is nothing odd itself
            flag = f"feature:{graph.segment.name}="
            uploaded = {
                name: uploaded[name] for name in uploaded if not f"{name}=".startswith(flag)
            }
        detector = cls(
            options, replace(parameters, peers=peers, rarity=Rarity.fit(values, uploaded))
        )
        return detector, FusionFeatures(
            detector.parameters, detector._columns, graph, own, community
        )

    def transform(self, graph: Graph, progress: Progress) -> Features:
        self.parameters.uploaded.transform(graph, slice(0))  # refuses before the long work
        own, community = _own_table(self.parameters, self._columns, graph, progress)
        return FusionFeatures(self.parameters, self._columns, graph, own, community)

    def tabulate(self, features: FusionFeatures, knowns: list[Known], tables: Tables) -> Tables:
        graph, community = features.graph, features.community
        nodes, knowns = np.arange(graph.node_count), knowns if self.parameters.labels else []
        hubs = nodes[has_more_rows(graph, nodes, np.full(len(nodes), HUB_ROWS))].astype(np.int32)
        fusion = FusionTables(
            own=features.own,
            means=features.means,
            communities=None
            if community is None
            else Communities(community, end_shares(graph, community)),
            tallies=np.array([features.tally(known).counts for known in knowns]),
            hubs=hubs,
            hub_summaries=features.label_free_rows(hubs)[:, self._columns.summaries].copy(),
            hub_labels=np.array([features.label_rows(hubs, known) for known in knowns]),
        )
        return replace(tables, fusion=fusion)

    def transform_live(
        self, graph: Graph, tables: Tables, overlay: Overlay, ids: list[str]
    ) -> tuple[Features, Nodes]:
        assert tables.fusion
        features = LiveFeatures(self.parameters, self._columns, graph, tables.fusion, overlay, ids)
        return features, features.patch.asked

    @property
    def columns(self) -> list[Column]:
        return self._columns.all

    @property
    def window(self) -> float:
        return self.parameters.local.window

    @cached_property
    def _columns(self) -> FusionColumns:
        return FusionColumns(self.parameters)


def _chosen_columns(graph: Graph, groups: Collection[str], seed: int) -> FusionParameters:
    local, uploaded = LocalColumns.fit(graph, groups), UploadedColumns.fit(graph)
    structure = "structure" in groups
    laws = position.fit_laws(graph) if structure else {}
    placing = position.position_columns(laws, local.directed) if structure else []
    summaries, shared, detailed = [], [], 0
    if "neighbourhood" in groups:
        summaries = summary_names(local.directed, structure)
        shared = [column for column in local.columns + placing if column.shared]
        detailed = len(shared) + min(len(uploaded.columns), MOST_UPLOADED_IN_DETAIL)
        shared += uploaded.columns[:MOST_SHARED_UPLOADED]
    labels = label_columns(local.directed, structure) if "labels" in groups else []
    return FusionParameters(
        local=local,
        position=[column.name for column in placing],
        peers=None,
        uploaded=uploaded,
        summaries=summaries,
        shared=[column.name for column in shared],
        detailed=detailed,
        labels=[column.name for column in labels],
        laws=laws,
        partition=Partition.fit(graph, seed) if structure else None,
        rarity=None,
    )


def _own_table(
    parameters: FusionParameters, columns: FusionColumns, graph: Graph, progress: Progress
) -> tuple[Array, Nodes | None]:
    """Every node's own columns, and its community."""
    community, values = None, {}
    if parameters.partition:
        progress(0.1, "measuring structure")
        community = parameters.partition.predict(graph)
        values = position.centralities(graph) | position.surroundings(
            graph, parameters.laws, community
        )
    progress(0.5, "measuring flows")
    return own_rows(parameters, columns, graph, all_nodes(graph), values), community
