"""A workspace whose long columns are mapped files, which the system can drop and read again."""

import mmap
import weakref
from collections.abc import Callable
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import DTypeLike

from oddnodes.core.partitions.growing import Growing
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array

# Half the transfers from which a job must be spread, since an upload's rows are only a guess.
FEWEST_SPLIT = 50_000


class OnDisk(Workspace):
    """The files have no names, so they go with their arrays, or with a process that is killed."""

    def __init__(self, folder: Path, partition_rows: int) -> None:
        self._folder, self._partition_rows = folder, partition_rows
        self._mappings: list[weakref.ref[mmap.mmap]] = []

    def is_split(self, rows: int) -> bool:
        return rows >= min(FEWEST_SPLIT, self._partition_rows + 1)

    def partitions(self, rows: int) -> list[slice]:
        if not self.is_split(rows):
            return super().partitions(rows)
        lanes = self._lanes()
        count = lanes * ceil(rows / self._partition_rows / lanes)
        return stretches(rows, ceil(rows / count))

    def growing(self, expected_rows: int, dtype: DTypeLike, *row_shape: int) -> Growing:
        if not self.is_split(expected_rows):
            return super().growing(expected_rows, dtype, *row_shape)
        return _GrowingFile(self._folder, self._mapped, dtype, *row_shape)

    def let_go(self) -> None:
        """Hand the pages that have been touched back to the system's cache. Nothing is lost."""
        for reference in self._mappings:
            if mapping := reference():
                mapping.madvise(mmap.MADV_DONTNEED)

    def _mapped(self, descriptor: int) -> mmap.mmap:
        self._mappings.append(weakref.ref(mapping := mmap.mmap(descriptor, 0)))
        return mapping

    def _lanes(self) -> int:
        """The partitions that are worked on at one time."""
        return 1


class _GrowingFile(Growing):
    """Written, and not mapped, while it grows: a full disk is then an error and not a crash."""

    def __init__(
        self, folder: Path, mapped: Callable[[int], mmap.mmap], dtype: DTypeLike, *row_shape: int
    ) -> None:
        super().__init__(0, dtype, *row_shape)
        self._mapped = mapped
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115

    def extend(self, values: Array) -> None:
        flat = np.ascontiguousarray(values, self._array.dtype).ravel()
        self._file.write(flat.view(np.uint8).data)
        self._size += len(values)

    def take(self) -> Array:
        shape, dtype = (self._size, *self._array.shape[1:]), self._array.dtype
        with self._file as file:
            file.flush()
            return np.ndarray(shape, dtype, self._mapped(file.fileno()) if file.tell() else None)
