"""An edge list read by several workers, with the result and the errors that one would give.

Each partition is read by a copy of the reader. Where that copy meets an error, or has to settle
something such as the decimal mark, its result is dropped and the reader itself reads those rows.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import polars as pl

from oddnodes.core.graph.transfers import renumbered
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.edge_blocks import BlockReader, EdgeBlock, Numbers
from oddnodes.ingest.numbering import Numbering
from oddnodes.ingest.table import Blocks, NoFileError, Piece, count_text_bytes
from oddnodes.ingest.tally import Tally


@dataclass(frozen=True, eq=False)
class _Partition:
    reader: BlockReader
    pieces: list[Piece]

    def blocks(self) -> Blocks:
        return (block for piece in self.pieces for block in piece.read())


@dataclass(frozen=True, eq=False)
class _Read:
    blocks: list[EdgeBlock]
    spellings: pl.Series  # of the numbers in those blocks
    tally: Tally
    text_bytes: int  # only now is it known what a Parquet file unpacks to


def read_in_partitions(
    reader: BlockReader, numbering: Numbers, workspace: Workspace
) -> Iterator[EdgeBlock]:
    rows = workspace.partitions(reader.table.expected_rows)[0].stop
    pieces = reader.table.pieces(rows)
    # The first block settles nearly everything, as it does in one process.
    list(reader.read(islice(reader.table.blocks(), 1), Numbering()))
    reader.tally.clear()
    text_bytes = 0
    for partition, read in workspace.map_with_items(_read, _partitions(reader, pieces, rows)):
        if read is None or partition.reader.learned() != reader.learned():
            yield from reader.read(partition.blocks(), numbering)
            continue
        reader.tally.add(read.tally)
        reader.table.source.check_bytes(text_bytes := text_bytes + read.text_bytes)
        numbers = numbering.add(reader.table.source, read.spellings)
        for block in read.blocks:
            source, target = (renumbered(end, numbers) for end in (block.source, block.target))
            yield replace(block, source=source, target=target)


def _partitions(reader: BlockReader, pieces: Iterator[Piece], rows: int) -> Iterator[_Partition]:
    some: list[Piece] = []
    try:
        for piece in pieces:
            some.append(piece)
            if sum(each.rows for each in some) + piece.rows // 2 >= rows:
                yield _Partition(deepcopy(reader), some)
                some = []
    except InvalidInputError as error:  # it waits its turn behind those of earlier rows
        some.append(Piece(0, partial(_refuse, error)))
    if some:
        yield _Partition(deepcopy(reader), some)


def _refuse(error: InvalidInputError) -> Blocks:
    raise error


def _read(partition: _Partition) -> _Read | None:
    reader, numbering, text_bytes = deepcopy(partition.reader), Numbering(), 0
    reader.tally.clear()

    def measured(block: pl.DataFrame) -> pl.DataFrame:
        nonlocal text_bytes
        text_bytes += count_text_bytes(block)
        return block

    try:
        blocks = list(reader.read(map(measured, partition.blocks()), numbering))
    except (InvalidInputError, NoFileError):
        return None
    if reader.learned() != partition.reader.learned():
        return None
    return _Read(blocks, numbering.spellings(), reader.tally, text_bytes)
