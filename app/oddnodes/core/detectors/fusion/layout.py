"""Fusion's columns, in order: a node's own, its uploaded ones, its neighbours', and labels."""

from typing import Literal, NamedTuple

from oddnodes.core.features.columns import Column, Side, file_columns
from oddnodes.core.features.local import local_columns
from oddnodes.core.features.motifs import MOTIFS
from oddnodes.core.features.reach import reach_columns
from oddnodes.core.features.standing import standing_columns
from oddnodes.core.features.structure import EGONET, MUTUAL
from oddnodes.core.features.uploaded import attribute_names
from oddnodes.core.types import Plain

# A wide feature file would otherwise multiply into thousands of columns.
MOST_SHARED_ATTRIBUTES = 200
MOST_ATTRIBUTES_IN_DETAIL = 16

Statistic = Literal["mean", "maximum", "minimum", "difference", "two_hop_mean"]


class Spread(NamedTuple):
    """One statistic of the shared columns over one kind of neighbour."""

    code: str
    among: Side | Literal["ties", "tied_in", "tied_out"]
    statistic: Statistic
    words: str
    in_detail: bool = False  # only for the first few uploaded columns


DIRECTED = [
    Spread("payers_mean", "in", "mean", "mean of its payers"),
    Spread("payers_max", "in", "maximum", "highest among its payers"),
    Spread("payees_mean", "out", "mean", "mean of its payees"),
    Spread("payees_max", "out", "maximum", "highest among its payees"),
]
UNDIRECTED = [
    Spread("neighbours_mean", "all", "mean", "mean of its counterparties"),
    Spread("neighbours_max", "all", "maximum", "highest among its counterparties"),
]
EITHER = [
    Spread("difference", "all", "difference", "its own less its counterparties' mean"),
    Spread("two_hop_mean", "all", "two_hop_mean", "mean two hops away"),
    Spread("neighbours_min", "all", "minimum", "lowest among its counterparties", True),
]
TIED = [
    Spread("ties_mean", "ties", "mean", "mean of its close ties", True),
    Spread("ties_max", "ties", "maximum", "highest among its close ties", True),
    Spread("ties_min", "ties", "minimum", "lowest among its close ties", True),
]


TIED_SIDES = [
    Spread("tied_payers_mean", "tied_in", "mean", "mean of its closely tied payers", True),
    Spread("tied_payees_mean", "tied_out", "mean", "mean of its closely tied payees", True),
]


class Layout:
    def __init__(self, state: Plain) -> None:
        self.recipe: Plain = state["recipe"]
        self.attributes: Plain = state["attributes"]
        self.laws: Plain = state["laws"]
        self.structure = "structure" in state["groups"]
        self.directed: bool = self.recipe["directed"]

        self.local = local_columns(self.recipe)
        self.own = self.local + standing_columns(self.laws, self.directed) * self.structure
        uploaded = file_columns(attribute_names(self.attributes))
        self.shared_own = [place for place, column in enumerate(self.own) if column.shared]
        shared = [self.own[place] for place in self.shared_own] + uploaded[:MOST_SHARED_ATTRIBUTES]
        self.shared_width = len(shared)
        self.detail_width = min(len(shared), len(self.shared_own) + MOST_ATTRIBUTES_IN_DETAIL)

        spreads = (DIRECTED if self.directed else UNDIRECTED) + EITHER
        spreads += (TIED + TIED_SIDES * self.directed) * self.structure
        self.spreads = spreads * ("neighbourhood" in state["groups"])
        self.spread_of = [
            (spread, place) for spread in self.spreads for place in range(self.width(spread))
        ]
        self.columns = self.own + uploaded
        self.first_spread = len(self.columns)
        self.columns += [_spread_column(spread, shared[place]) for spread, place in self.spread_of]
        self.first_label = len(self.columns)
        self.columns += reach_columns(self.directed, self.structure) * ("labels" in state["groups"])
        self.labelled = len(self.columns) > self.first_label

        # What a node does and is, as against where it stands.
        placed = {*self.own[len(self.local) :], *EGONET, *MOTIFS, MUTUAL}
        self.conduct = [
            place < self.first_spread and column not in placed
            for place, column in enumerate(self.columns)
        ]

    def width(self, spread: Spread) -> int:
        return self.detail_width if spread.in_detail else self.shared_width


def _spread_column(spread: Spread, base: Column) -> Column:
    return Column(f"{spread.code}:{base.code}", f"{base.name} ({spread.words})", base.unit)
