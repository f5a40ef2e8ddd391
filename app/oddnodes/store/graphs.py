"""Stored graphs: a header of their own, and parts that they share with their bases."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, takewhile
from mmap import mmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from oddnodes.core.graph.accounts import AccountRows
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.labels import LabelLog
from oddnodes.core.graph.parts import Header, Parts, TransferPart
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions.on_disk import OnDisk
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array
from oddnodes.errors import StorageError
from oddnodes.settings import Settings
from oddnodes.store.cache import Cache
from oddnodes.store.files import Files
from oddnodes.store.format_1_graphs import graph_of_format_1, lineage_of
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Resource, Resources

if TYPE_CHECKING:
    import polars as pl

HEADER = "graph"  # in format 1, the whole graph
_INDEX = "index/0"
_BYTES_TO_INDEX = 80  # for each transfer, in memory


@dataclass(frozen=True, eq=False)
class StoredParts:
    """A graph's parts, and the digests of those that need not be written again."""

    parts: Parts
    digests: dict[object, str]

    @classmethod
    def none(cls) -> "StoredParts":
        return cls(Parts(), {})


class Graphs:
    def __init__(
        self, files: Files, cache: Cache, resources: Resources, settings: Settings
    ) -> None:
        self._files, self._cache, self._resources = files, cache, resources
        self._settings = settings

    def load(self, resource: Resource) -> Graph:
        """Shared by all callers. An index that is not stored, or not whole, is built."""
        return self._cache.get(
            tuple(resource.files.values()),
            self.paths(resource),
            lambda: self._read(resource),
            self._weigh,
        )

    def load_transfers(self, resource: Resource, workspace: Workspace) -> Graph:
        """A graph whose pairs and rows may be empty."""
        is_split = workspace.is_split(resource.summary["transactions"])
        if is_format_1(resource) or (_INDEX in resource.files and not is_split):
            return replace(self.load(resource))
        return self.parts(resource).parts.unindexed_graph(workspace)

    def paths(self, resource: Resource) -> list[Path]:
        """The file that goes when the graph does, for whatever is cached about it."""
        return [self._files.path(resource, HEADER)]

    def parts(self, resource: Resource) -> StoredParts:
        """Transfers and the index are read only when they are asked for."""
        if is_format_1(resource):
            return StoredParts(Parts.of(self.load(resource)), {})

        def read(kind: type[Any], name: str) -> Any:
            return from_plain(kind, self._files.read(resource, name))

        def names(folder: str) -> Iterator[str]:
            return takewhile(resource.files.__contains__, (f"{folder}/{n}" for n in count()))

        parts = Parts(
            read(Header, HEADER),
            tuple(read(NodeIds, name) for name in names("ids")),
            tuple(self._transfer_part(resource, name) for name in names("transfers")),
            tuple(read(AccountRows, name) for name in names("accounts")),
            tuple(read(LabelLog, name) for name in names("labels")),
            partial(read, Graph, _INDEX) if _INDEX in resource.files else None,
        )
        digests = {part: resource.files[name] for name, part in _by_name(parts).items()}
        return StoredParts(parts, digests)

    def write(self, resource: Resource, parts: Parts, base: StoredParts) -> dict[str, str]:
        """Write what the base lacks, and return the digests to record."""
        named = _by_name(parts)
        shared = {name: base.digests[part] for name, part in named.items() if part in base.digests}
        self._files.claim(resource, shared)
        new = [name for name in named if name not in shared]
        with ThreadPoolExecutor(2) as pool:
            digests = list(pool.map(lambda name: self._write(resource, name, named[name]), new))
        header = self._files.write(resource, to_plain(parts.header))
        return {HEADER: header} | shared | dict(zip(new, digests, strict=True))

    def verify(self, resource: Resource) -> None:
        for name in resource.files:
            with self._files.verified(resource, name):
                pass

    def _read(self, resource: Resource) -> Graph:
        if is_format_1(resource):
            lineage = lineage_of(resource, self._resources)
            return graph_of_format_1(self._files.read(resource, HEADER), lineage)
        parts = self.parts(resource).parts
        if parts.index:
            with suppress(StorageError):
                return parts.graph()
        settings, workspace = self._settings, HERE
        if parts.header.totals.transfers * _BYTES_TO_INDEX > settings.cache_bytes:
            workspace = OnDisk(settings.data_dir, settings.partition_rows)
        return replace(parts, index=partial(parts.build_index, workspace)).graph()

    def _weigh(self, graph: Graph) -> int:
        arrays = list(_arrays_in(to_plain(graph)))
        mapped = sum(array.nbytes for array in arrays if isinstance(array.base, mmap))
        return sum(array.nbytes for array in arrays) - mapped + self._cache.mapped(mapped)

    def _write(self, resource: Resource, name: str, part: Any) -> str:
        if isinstance(part, TransferPart):
            return self._files.write_bytes(resource, partial(_write_parquet, part.load()), name)
        return self._files.write(resource, to_plain(part() if name == _INDEX else part), name)

    def _transfer_part(self, resource: Resource, name: str) -> TransferPart:
        @contextmanager
        def opened(*, memory_map: bool) -> Iterator[Any]:
            from pyarrow import parquet

            with (
                self._files.verified(resource, name) as path,
                parquet.ParquetFile(path, memory_map=memory_map) as file,
            ):
                yield file

        def load() -> Transfers:
            from oddnodes.core.graph.tables import from_table

            with opened(memory_map=True) as file:
                return from_table(file.read())

        def pieces() -> Iterator[Transfers]:
            from oddnodes.core.graph.tables import from_table

            with opened(memory_map=False) as file:
                yield from map(from_table, map(file.read_row_group, range(file.num_row_groups)))

        def scan() -> "pl.LazyFrame":
            import polars as pl

            return pl.scan_parquet(self._files.for_scanning(resource, name), glob=False)

        return TransferPart(load, pieces, scan)


def is_format_1(resource: Resource) -> bool:
    return "ids/0" not in resource.files


def _by_name(parts: Parts) -> dict[str, Any]:
    index: tuple[Callable[[], Graph], ...] = (parts.index,) if parts.index else ()
    folders: dict[str, tuple[Any, ...]] = {
        "index": index,
        "transfers": parts.transfers,
        "accounts": parts.accounts,
        "ids": parts.ids,
        "labels": parts.labels,
    }
    return {
        f"{folder}/{n}": part for folder, each in folders.items() for n, part in enumerate(each)
    }


def _write_parquet(transfers: Transfers, file: BinaryIO) -> None:
    from pyarrow import parquet

    from oddnodes.core.graph.tables import ATTRIBUTE, to_table

    tables = map(to_table, transfers.pieces())
    first = next(tables)
    # Amounts and account numbers hardly compress, and trying would slow every upload and scan.
    coded = [name for name in first.column_names if name.startswith(ATTRIBUTE)]
    with parquet.ParquetWriter(
        file, first.schema, compression="none", use_dictionary=coded, write_statistics=False
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _arrays_in(plain: Any) -> Iterator[Array]:
    if isinstance(plain, np.ndarray):
        yield plain
    elif isinstance(plain, dict):
        yield from chain.from_iterable(map(_arrays_in, plain.values()))
    elif isinstance(plain, list | tuple) and plain and isinstance(plain[0], dict):
        yield from chain.from_iterable(map(_arrays_in, plain))
