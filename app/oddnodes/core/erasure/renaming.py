"""A node's number is its id's place in sorted order, so a new name moves the other nodes too."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.joining import merge_ids, select_ids
from oddnodes.core.types import Array, Nodes


@dataclass(frozen=True, eq=False)
class Renaming:
    """
    >>> renaming = Renaming.of(NodeIds.from_sorted("abz"), StandIns({"a": "x"}))
    >>> renaming.ids.tolist(), renaming.moved(np.array([1, 2, 26])).tolist()
    (['b', 'x', 'z'], [2, 1, 26])
    """

    ids: NodeIds
    places: Nodes  # each node's new number
    is_erased: Array  # by old number

    @classmethod
    def of(cls, ids: NodeIds, stand_ins: StandIns) -> "Renaming":
        is_erased, places = np.zeros(len(ids), bool), np.arange(len(ids), dtype=np.int32)
        is_erased[nodes := stand_ins.nodes_in(ids)] = True
        if not len(nodes):
            return cls(ids, places, is_erased)
        renamed = stand_ins.for_accounts(ids.take(nodes))
        names, old_numbers = zip(*sorted((renamed[ids[n]], n) for n in nodes), strict=True)
        new_ids, places[~is_erased], places[list(old_numbers)] = merge_ids(
            select_ids(ids, ~is_erased), NodeIds.from_sorted(names)
        )
        return cls(new_ids, places, is_erased)

    def __bool__(self) -> bool:
        return bool(self.is_erased.any())

    def moved(self, by_node: Array, blank: object = None) -> Array:
        """Its last axis in the new order. With `blank`, the erased accounts get that value."""
        moved = by_node.take(self._old_numbers, axis=-1)
        if blank is not None:
            moved[..., self.places[self.is_erased]] = blank
        return moved

    @cached_property
    def _old_numbers(self) -> Array:
        return np.argsort(self.places, kind="stable")
