"""Some rows of a Parquet file, cut out for another process without being decoded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np

from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array

_TRAILER_BYTES = 8  # the footer's length, and the format's mark


@dataclass(frozen=True, eq=False)
class Excerpt:
    contents: dict[int, Array]  # bytes, by their place in the file; arrays are sent without a copy

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """The file, with holes for its other row groups."""
        with TemporaryFile() as file:
            for place, content in self.contents.items():
                file.seek(place)
                file.write(content.data)
            file.seek(0)
            yield file


def excerpts(path: Path, most_rows: int) -> Iterator[tuple[range, Excerpt]]:
    """Row groups are sent whole, so a large one is in several excerpts."""
    import pyarrow.parquet

    metadata, size = pyarrow.parquet.read_metadata(path), path.stat().st_size
    with path.open("rb") as file:

        def content(span: range) -> tuple[int, Array]:
            file.seek(span.start)
            return span.start, np.frombuffer(file.read(min(len(span), size)), np.uint8)

        footer = content(range(size - metadata.serialized_size - _TRAILER_BYTES, size))
        first = 0
        for groups in _runs(metadata, most_rows):
            excerpt = Excerpt(dict([*(content(_bytes_of(group)) for group in groups), footer]))
            rows = sum(group.num_rows for group in groups)
            for some in stretches(rows, ceil(rows / max(1, round(rows / most_rows)))):
                yield range(first + some.start, first + some.stop), excerpt
            first += rows


def _runs(metadata: Any, most_rows: int) -> Iterator[list[Any]]:
    run: list[Any] = []
    rows = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if run and rows + group.num_rows > most_rows:
            yield run
            run, rows = [], 0
        if group.num_rows:
            run.append(group)
            rows += group.num_rows
    if run:
        yield run


def _bytes_of(group: Any) -> range:
    columns = list(map(group.column, range(group.num_columns)))
    starts = [
        min(filter(None, (one.dictionary_page_offset, one.data_page_offset))) for one in columns
    ]
    stops = [start + one.total_compressed_size for start, one in zip(starts, columns, strict=True)]
    return range(min(starts), max(stops))
