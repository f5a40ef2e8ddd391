"""Fusion's columns, in order: a node's own, its uploaded ones, its neighbours', and labels."""

from typing import Literal, NamedTuple

from oddnodes.core.detectors.fitted import FusionParameters
from oddnodes.core.features import labels, position
from oddnodes.core.features.columns import Column, by_name
from oddnodes.core.features.structure import MUTUAL

Among = Literal["in", "out", "all", "ties", "tied_in", "tied_out"]


class NeighbourSummary(NamedTuple):
    """One statistic of the shared columns over one kind of neighbour."""

    among: Among
    statistic: Literal["mean", "maximum", "minimum", "difference", "two_hop_mean"]
    words: str
    in_detail: bool = False  # only for the first few uploaded columns


SUMMARIES = {
    "payers_mean": NeighbourSummary("in", "mean", "mean of its payers"),
    "payers_max": NeighbourSummary("in", "maximum", "highest among its payers"),
    "payees_mean": NeighbourSummary("out", "mean", "mean of its payees"),
    "payees_max": NeighbourSummary("out", "maximum", "highest among its payees"),
    "neighbours_mean": NeighbourSummary("all", "mean", "mean of its counterparties"),
    "neighbours_max": NeighbourSummary("all", "maximum", "highest among its counterparties"),
    "difference": NeighbourSummary("all", "difference", "its own less its counterparties' mean"),
    "two_hop_mean": NeighbourSummary("all", "two_hop_mean", "mean of its counterparties' means"),
    "neighbours_min": NeighbourSummary("all", "minimum", "lowest among its counterparties", True),
    "ties_mean": NeighbourSummary("ties", "mean", "weighted mean of its close ties", True),
    "ties_max": NeighbourSummary("ties", "maximum", "highest among its close ties", True),
    "ties_min": NeighbourSummary("ties", "minimum", "lowest among its close ties", True),
    "tied_payers_mean": NeighbourSummary(
        "tied_in", "mean", "mean of its closely tied payers", True
    ),
    "tied_payees_mean": NeighbourSummary(
        "tied_out", "mean", "mean of its closely tied payees", True
    ),
}


def summary_names(directed: bool, tied: bool) -> list[str]:
    """The `SUMMARIES` that a new fit uses."""
    names = ["neighbours_mean", "neighbours_max"]
    if directed:
        names = ["payers_mean", "payers_max", "payees_mean", "payees_max"]
    names += ["difference", "two_hop_mean", "neighbours_min"]
    if tied:
        names += ["ties_mean", "ties_max", "ties_min"]
    if tied and directed:
        names += ["tied_payers_mean", "tied_payees_mean"]
    return names


class FusionColumns:
    """The columns that a model names, and where each part of them lies in its rows."""

    def __init__(self, parameters: FusionParameters) -> None:
        self.own = parameters.local.columns + [
            position.COLUMNS[name] for name in parameters.position
        ]
        if parameters.peers:
            self.own += parameters.peers.columns(by_name(self.own))
        self.all = self.own + parameters.uploaded.columns
        self.place = {column.name: place for place, column in enumerate(self.all)}
        self.shared = [self.place[name] for name in parameters.shared]

        self.widths: dict[NeighbourSummary, int] = {}
        first_summary = len(self.all)
        for name in parameters.summaries:
            summary = SUMMARIES[name]
            self.widths[summary] = parameters.detailed if summary.in_detail else len(self.shared)
            self.all += [
                Column(f"{name}:{base.name}", f"{base.title} ({summary.words})", "neighbourhood")
                for base in [self.all[place] for place in self.shared[: self.widths[summary]]]
            ]
        self.summaries = slice(first_summary, len(self.all))
        self.all += [labels.COLUMNS[name] for name in parameters.labels]
        self.labels = slice(self.summaries.stop, len(self.all))

        # What a node does and is, as against where it stands.
        placing = ("structure", "motifs", "neighbourhood", "labels")
        self.conduct = [column.group not in placing and column != MUTUAL for column in self.all]
