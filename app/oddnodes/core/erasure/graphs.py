"""A graph's parts. One that does not change is given back as it is, so that it stays shared."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oddnodes.core.erasure.records import in_request
from oddnodes.core.erasure.renaming import Renaming
from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.accounts import AccountRows
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.labels import LabelLog
from oddnodes.core.graph.parts import Header
from oddnodes.core.graph.tables import as_transfer_ids, own_ids
from oddnodes.core.graph.transfers import Category, TransferIds, Transfers
from oddnodes.core.types import Array


class GraphErasure:
    """A stand-in stays in the part of ids that its account was in."""

    def __init__(self, ids: Sequence[NodeIds], stand_ins: StandIns) -> None:
        renamings = [Renaming.of(part, stand_ins) for part in ids]
        firsts = np.cumsum([0, *map(len, ids)], dtype=np.int32)
        self._stand_ins = stand_ins
        self._places = np.concatenate(
            [first + each.places for first, each in zip(firsts, renamings, strict=False)]
        )
        # The last is for NO_NODE.
        self._is_erased = np.concatenate([*(each.is_erased for each in renamings), [False]])
        self.ids = tuple(each.ids for each in renamings)
        self.found = [
            name
            for part, each in zip(ids, renamings, strict=True)
            for name in part.take(np.flatnonzero(each.is_erased))
        ]

    def header(self, header: Header) -> Header:
        mappings = dict(header.mappings)
        for role, text in mappings.items():
            if (new := in_request(old := json.loads(text), self._stand_ins)) != old:
                mappings[role] = json.dumps(new)
        return header if mappings == header.mappings else replace(header, mappings=mappings)

    def transfers(self, old: Transfers) -> Transfers:
        own = np.flatnonzero(self._is_erased[old.source] | self._is_erased[old.target])
        new = replace(
            old.renumbered(self._places),
            attributes=tuple(self._attribute(column, own) for column in old.attributes),
            ids=self._transfer_ids(old.ids, own),
        )
        same_ends = all(map(np.array_equal, (new.source, new.target), (old.source, old.target)))
        return old if same_ends and (new.attributes, new.ids) == (old.attributes, old.ids) else new

    def accounts(self, old: AccountRows) -> AccountRows:
        """An erased account keeps a blank row, which says that it is the institution's own."""
        own = np.flatnonzero(self._is_erased[old.node])
        columns = [*map(old.category, old.categories), old.customer, old.segment]
        erased = [each and self._category(each, own, [None] * len(own)) for each in columns]
        if not len(own) and erased == columns and self._keeps_numbers(old.node):
            return old
        *features, customer, segment = erased
        values, time, categories = np.array(old.values), np.array(old.time), {}
        for column in filter(None, features):
            values[:, old.names.index(column.name)] = column.as_feature()
            categories[column.name] = column.values
        values[own] = np.nan
        if len(time):
            time[own] = np.nan
        node = self._places[old.node]
        new = replace(old, node=node, values=values, categories=categories, time=time)
        # Where the stand-in's row lay would tell between which ids the account's stood.
        return replace(new, customer=customer, segment=segment).select(np.argsort(node))

    def labels(self, old: LabelLog) -> LabelLog:
        kept = old.select(~self._is_erased[old.node])
        if len(kept) == len(old) and self._keeps_numbers(old.node):
            return old
        return replace(kept, node=self._places[kept.node])

    def _keeps_numbers(self, nodes: Array) -> bool:
        return np.array_equal(self._places[nodes], nodes)

    def _transfer_ids(self, old: TransferIds, own: Array) -> TransferIds:
        if not len(old.text):
            return old
        texts = own_ids(old)
        if not (changes := self._stand_ins.in_column(texts, own.tolist())):
            return old
        rows = sorted(changes)
        texts = texts.scatter(rows, [changes[row] for row in rows])
        return replace(as_transfer_ids(texts), serial=old.serial)

    def _attribute(self, old: Category, own: Array) -> Category:
        texts = [old[row] for row in own.tolist()]
        return self._category(old, own, [t and self._stand_ins.in_own_text(t) for t in texts])

    def _category(self, old: Category, own: Array, own_cells: list[str | None]) -> Category:
        # Even a value that no row uses any more may name an account, as after a cut in time.
        same_cells = own_cells == [old[row] for row in own.tolist()]
        if same_cells and not self._stand_ins.rows_that_may_name(old.values):
            return old
        changes = self._stand_ins.in_column(old.values)
        values = [changes.get(code, value) for code, value in enumerate(old.values)]
        new = Category.laid_over(
            len(old.codes),
            [(slice(None), replace(old, values=values)), (own, Category.of(old.name, own_cells))],
        )
        return old if same_cells and new.values == sorted(old.values) else new
