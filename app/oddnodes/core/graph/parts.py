"""A graph as a list of parts that never change, so that adding a day copies nothing.

Parts number accounts by the upload that first named them: a new account renumbers nothing.
Loading a graph whose index is stored needs neither numba nor Polars, hence the late imports.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddnodes.core.graph.accounts import AccountRows, listed_accounts, with_accounts
from oddnodes.core.graph.collecting import collect_transfers, join_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph, TimeUnit
from oddnodes.core.graph.labels import LabelLog
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Nodes

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Totals:
    """Kept up to date part by part, since counting afresh would read every transfer."""

    transfers: int = 0
    pairs: int = 0
    self_loops: int = 0
    negative_pairs: int = 0
    weight: float = 0.0
    weighted: bool = False

    def __add__(self, other: "Totals") -> "Totals":
        """Of transfers that share no pair."""
        return Totals(
            self.transfers + other.transfers,
            self.pairs + other.pairs,
            self.self_loops + other.self_loops,
            self.negative_pairs + other.negative_pairs,
            self.weight + other.weight,
            self.weighted or other.weighted,
        )


@dataclass(frozen=True)
class SentFile:
    """Tells a file that is sent twice, where transfer ids cannot."""

    digest: str
    # Of its upload's transfers, which may come from several files.
    first_serial: int
    rows: int
    has_made_ids: bool


@dataclass(frozen=True)
class Header:
    """What holds for the whole graph, and is handed down to graphs based on it."""

    directed: bool = True
    time_unit: TimeUnit | None = None
    has_amounts: bool = False
    has_flags: bool = False
    netted: bool = False
    currency: str | None = None  # of amounts that no rate has converted
    label_delay: float | None = None
    unlisted_licit: bool = False
    unlisted_external: bool = False
    mappings: dict[str, str] = field(default_factory=dict)  # a file's role -> how it was read
    sent_files: tuple[SentFile, ...] = ()
    last_serial: int = 0  # transfers so far, with those that a cut has dropped
    totals: Totals = Totals()


@dataclass(frozen=True, eq=False)
class TransferPart:
    load: Callable[[], Transfers]
    pieces: Callable[[], Iterable[Transfers]]  # of it, which are never all in memory
    scan: Callable[[], "pl.LazyFrame"]  # with the columns of `tables.to_table`

    @classmethod
    def of(cls, transfers: Transfers) -> "TransferPart":
        import polars as pl

        from oddnodes.core.graph.tables import to_table

        return cls(
            lambda: transfers, transfers.pieces, lambda: pl.DataFrame(to_table(transfers)).lazy()
        )


@dataclass(frozen=True, eq=False)
class Parts:
    header: Header = field(default_factory=Header)
    ids: tuple[NodeIds, ...] = ()  # the accounts that each upload brought
    transfers: tuple[TransferPart, ...] = ()
    accounts: tuple[AccountRows, ...] = ()
    labels: tuple[LabelLog, ...] = ()
    # The graph of just these ids and transfers, where it has been kept.
    index: Callable[[], Graph] | None = None

    @classmethod
    def of(cls, graph: Graph) -> "Parts":
        from oddnodes.core.graph.totals import totals_of

        transfers, accounts = graph.transfers, AccountRows.of(graph)
        header = Header(
            directed=graph.directed,
            time_unit=graph.time_unit,
            has_amounts=len(transfers.amount) > 0,
            has_flags=len(transfers.flag) > 0,
            netted=graph.netted,
            label_delay=graph.label_delay,
            unlisted_licit=graph.unlisted_licit,
            unlisted_external=len(graph.external) > 0,
            last_serial=int(transfers.ids.serial.max(initial=len(transfers))),
            totals=totals_of(transfers, graph.directed, graph.netted, graph),
        )
        has_accounts = len(accounts.node) or accounts.names
        return cls(
            header,
            (graph.ids,),
            (TransferPart.of(transfers),),
            (accounts,) if has_accounts else (),
            (graph.full_label_log(),),
        )

    @property
    def node_count(self) -> int:
        return sum(map(len, self.ids))

    @cached_property
    def sorted_ids(self) -> tuple[NodeIds, Nodes]:
        """The graph's ids, and each account number's place among them."""
        if len(self.ids) <= 1:
            ids = self.ids[0] if self.ids else NodeIds.from_sorted([])
            return ids, np.arange(len(ids), dtype=np.int32)
        from oddnodes.core.graph.joining import merge_all

        return merge_all(self.ids)

    def label_log(self) -> LabelLog:
        return LabelLog.joined(self.labels)

    def label_values(self) -> Array:
        return self.label_log().values(self.node_count, self.header.unlisted_licit)

    def all_transfers(self, workspace: Workspace = HERE) -> Transfers:
        if not workspace.is_split(rows := self.header.totals.transfers):
            return join_transfers([part.load() for part in self.transfers])
        pieces = (piece for part in self.transfers for piece in part.pieces())
        return collect_transfers(pieces, rows, workspace)

    def build_index(self, workspace: Workspace = HERE) -> Graph:
        return self._index(self._of_nodes(workspace), workspace)

    def graph(self) -> Graph:
        return self._with_accounts((self.index or self.build_index)())

    def unindexed_graph(self, workspace: Workspace) -> Graph:
        """Its pairs and rows are empty, for those who read only its transfers and accounts."""
        transfers = self._of_nodes(workspace)
        empty = self._index(collect_transfers([], 0, HERE), HERE)
        weighted = self.header.totals.weighted
        return self._with_accounts(replace(empty, transfers=transfers, weighted=weighted))

    def _of_nodes(self, workspace: Workspace) -> Transfers:
        """All transfers, with nodes for ends."""
        transfers, places = self.all_transfers(workspace), self.sorted_ids[1]
        return transfers.renumbered(places, workspace) if len(self.ids) > 1 else transfers

    def _index(self, transfers: Transfers, workspace: Workspace) -> Graph:
        from oddnodes.core.graph.long_index import index_in_partitions

        header = self.header
        return index_in_partitions(
            self.sorted_ids[0],
            transfers,
            header.directed,
            header.time_unit,
            header.netted,
            workspace,
        )

    def _with_accounts(self, index: Graph) -> Graph:
        header, places, log = self.header, self.sorted_ids[1], self.label_log()
        accounts = [replace(part, node=places[part.node]) for part in self.accounts]
        graph = replace(
            with_accounts(index, accounts),
            label_delay=header.label_delay,
            unlisted_licit=header.unlisted_licit,
        )
        if header.unlisted_external:
            graph = replace(graph, external=~listed_accounts(accounts, len(places)))
        return graph.with_labels(replace(log, node=places[log.node]))
