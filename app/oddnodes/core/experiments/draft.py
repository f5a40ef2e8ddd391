"""A graph under alteration: what noise, perturbations and typologies all work on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count as count_from
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from oddnodes.core.experiments.planted import TYPES
from oddnodes.core.graph.accounts import AccountRows, with_accounts
from oddnodes.core.graph.building import NOTHING, index_transfers
from oddnodes.core.graph.collecting import join_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.joining import join_ids
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.types import Array, Floats
from oddnodes.errors import InvalidInputError

MAX_FEE = 0.03
REDRAWS = 30


def shortage(field: str, wanted: str) -> InvalidInputError:
    return InvalidInputError(
        f"perturbation.{field}: the graph has too few {wanted}. "
        "Plant less, or use a larger or sparser graph."
    )


class Draft:
    """The base's pairs, which can be moved, rescaled or removed, and rows added beside them.

    The base itself is never written to. No edge is made where one is or was, nor any self-loop.
    """

    def __init__(self, base: Graph, rng: np.random.Generator) -> None:
        self.base, self.rng = base, rng
        turned = False if base.directed else rng.random(base.pair_count) < 0.5
        self.source = np.where(turned, base.target, base.source)
        self.target = np.where(turned, base.source, base.target)
        self.scale = np.ones(base.pair_count)
        self.present = np.ones(base.pair_count, bool)
        self.real = (base.weight > 0) & (base.source != base.target)
        self.original = self.real.copy()  # in the earlier snapshot, and still between the same ends
        self.open = np.ones(base.node_count, bool)
        self.types = np.zeros(base.node_count, np.int8)  # places in TYPES; fresh accounts last
        self._base_keys = self._keys(base.source, base.target)
        self._new_keys = np.empty(0, np.int64)
        self._rows: list[Sequence[Array]] = []

    def is_free(self, source: ArrayLike, target: ArrayLike) -> Array:
        """Whether an edge may be made."""
        keys, free = self._keys(source, target), np.not_equal(source, target)
        for used in (self._base_keys, self._new_keys):
            if len(used):
                free &= used.take(np.searchsorted(used, keys), mode="clip") != keys
        return free

    def pick(
        self, count: int, payer: int | None = None, payee: int | None = None, planted: bool = False
    ) -> Array:
        """Up to `count` open accounts that `payer` may start to pay, and that may pay `payee`."""
        nodes = self.base.node_count
        for sample in (min(nodes, 4 * count + 64), nodes):
            found = self.rng.choice(nodes, sample, replace=False)
            found = found[self.open[found] & (planted | (self.types[found] == 0))]
            if payer is not None:
                found = found[self.is_free(payer, found)]
            if payee is not None:
                found = found[self.is_free(found, payee)]
            if len(found) >= count:
                break
        return found[:count]

    def open_accounts(self, count: int) -> Array:
        self.types = np.append(self.types, np.zeros(count, np.int8))
        return np.arange(len(self.types) - count, len(self.types))

    def mark(self, nodes: ArrayLike, planted_type: str) -> None:
        self.types[np.asarray(nodes)] = TYPES.index(planted_type)

    def remove(self, pairs: Array) -> None:
        self.present[pairs] = self.original[pairs] = False

    def move(self, pairs: Array, draw_ends: Callable[[Array], tuple[Array, Array]]) -> Array:
        """Give pairs the ends that `draw_ends(pairs)` offers. Returns those that found no room."""
        for _ in range(REDRAWS):
            if not len(pairs):
                break
            source, target = draw_ends(pairs)
            offers = np.unique(self._keys(source, target), return_index=True)[1]
            source, target = source[offers], target[offers]
            taken = self.is_free(source, target) & self.open[source] & self.open[target]
            moved = pairs[offers[taken]]
            self.source[moved], self.target[moved] = source[taken], target[taken]
            self.original[moved] = False
            self._reserve(source[taken], target[taken])
            pairs = np.delete(pairs, offers[taken])
        return pairs

    def add(self, source: ArrayLike, target: ArrayLike, amount: Floats, time: Floats) -> None:
        self._rows.append(np.broadcast_arrays(source, target, amount, time))
        self._reserve(source, target)

    def draw_weights(self, count: int) -> Floats:
        """Totals of the base's own pairs."""
        return self.rng.choice(self._weights, count)

    def less_fees(self, count: int) -> Floats:
        """The share of an amount that each of `count` carriers passes on."""
        return 1 - self.rng.uniform(0, MAX_FEE, count)

    def draw_times(self, count: int) -> Floats:
        """Rising moments, close together, within the base's own span."""
        first, last, whole = self._span
        window = min(max((last - first) / 50, count * whole), last - first)
        steps = (np.arange(count) + self.rng.random(count) * (not whole)) * window / max(count, 1)
        times = first + self.rng.random() * (last - first - window) + steps
        return np.floor(times) if whole else times

    def finish(self) -> tuple[Graph, Array]:
        """The altered graph, with all that the base knows of its accounts, and their types."""
        base = self.base
        ids, place = self._ids()
        pieces = [self._altered_transfers(), *map(self._planted_transfers, self._rows)]
        transfers = join_transfers(pieces).renumbered(place)
        is_kept = np.ones(len(transfers), bool)
        is_kept[base.row_transfer] = np.repeat(self.present, np.diff(base.row_start))
        graph = index_transfers(
            ids,
            transfers.select(is_kept),
            directed=base.directed,
            time_unit=base.time_unit,
            net=base.netted,
        ).with_accounts_of(base)
        if len(ids) == base.node_count:
            return graph, self.types
        rows, log = AccountRows.of(base), base.full_label_log()
        graph = with_accounts(graph, [replace(rows, node=place[rows.node])])
        graph = graph.with_labels(replace(log, node=place[log.node]))
        types, external = np.zeros(len(ids), np.int8), np.zeros(len(ids), bool)
        types[place], external[place[: len(base.external)]] = self.types, base.external
        return replace(graph, external=external if external.any() else base.external), types

    def _altered_transfers(self) -> Transfers:
        """The base's own, in their order and under their ids. One-ended ones stay as they are."""
        base, own = self.base, self.base.transfers
        pair = np.repeat(np.arange(base.pair_count), np.diff(base.row_start))
        source, target, amount = own.source.copy(), own.target.copy(), own.amounts().copy()
        source[base.row_transfer], target[base.row_transfer] = self.source[pair], self.target[pair]
        amount[base.row_transfer] *= self.scale[pair]
        return replace(own, source=source, target=target, amount=amount)

    def _planted_transfers(self, rows: Sequence[Array]) -> Transfers:
        """Unflagged, and with the attributes of one of the base's transfers between accounts."""
        source, target, amount, time = rows
        own = self.base.transfers
        like = np.full(
            len(source), self.rng.choice(self.base.row_transfer) if own.attributes else 0
        )
        return Transfers(
            source.astype(np.int32),
            target.astype(np.int32),
            amount,
            time if self.base.timed else NOTHING,
            count=NOTHING,
            flag=np.zeros(len(source) if len(own.flag) else 0, np.int8),
            attributes=tuple(replace(each, codes=each.codes[like]) for each in own.attributes),
        )

    def _ids(self) -> tuple[NodeIds, Array]:
        known = self.base.ids
        names = (f"new-{number}" for number in count_from(1))
        unused = (name for name in names if known.find(name) < 0)
        fresh = sorted(islice(unused, len(self.types) - len(known)))
        if not fresh:
            return known, np.arange(len(known))
        ids, *places = join_ids(known, NodeIds.from_sorted(fresh))
        return ids, np.concatenate(places)

    def _keys(self, source: ArrayLike, target: ArrayLike) -> Array:
        if not self.base.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        return np.asarray(source, np.int64) << 32 | np.asarray(target, np.int64)

    def _reserve(self, source: ArrayLike, target: ArrayLike) -> None:
        keys = np.append(self._new_keys, self._keys(source, target))
        self._new_keys = np.sort(keys, kind="stable")

    @cached_property
    def _weights(self) -> Floats:
        return self.base.weight[self.real]

    @cached_property
    def _span(self) -> tuple[float, float, bool]:
        """The first and last time, and whether all times are whole numbers."""
        times = self.base.time[np.isfinite(self.base.time)]
        if not len(times):
            return 0.0, 0.0, True
        return times.min(), times.max(), bool((times == np.floor(times)).all())
