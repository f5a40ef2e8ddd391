"""Where a job keeps its columns of transfers, and who works on them.

Code that is written against a `Workspace` runs unchanged on one machine, where there is one
partition and all is in memory, and on a cluster.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from oddnodes.core.partitions.growing import Growing
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array

Item = TypeVar("Item")
Result = TypeVar("Result")


class Replica(Protocol):
    """An object that lives with one worker."""

    def start(self, method: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Call a method of it, and give what waits for the result. Calls run in their order."""


class Workspace:
    """This process and its memory."""

    def is_split(self, rows: int) -> bool:
        """Whether columns of this length are kept out of memory, and worked on in partitions."""
        return False

    def partitions(self, rows: int) -> list[slice]:
        """For `map`. They may differ from call to call, as workers come and go."""
        return [slice(0, rows)]

    def growing(self, expected_rows: int, dtype: DTypeLike, *row_shape: int) -> Growing:
        return Growing(expected_rows, dtype, *row_shape)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. The work may be done elsewhere, ahead of time, and more than once."""
        return map(work, items)

    def replicated(
        self, make: Callable[[], object], drive: Callable[[list[Replica]], Iterator[Result]]
    ) -> Iterator[Result]:
        """What `drive` gets out of one object for each worker, which their number must not change.

        It may be started again with new objects.
        """
        return drive([_OwnReplica(make())])

    def for_rows(self, rows: int) -> "Workspace":
        """Few rows are not worth sending anywhere."""
        return self if self.is_split(rows) else HERE

    def computed(self, rows: int, values_of: Callable[[slice], Array]) -> Array:
        """`values_of` each stretch of the rows, end to end. It may leave rows out."""
        if not self.is_split(rows):
            return values_of(slice(0, rows))
        pieces = map(values_of, stretches(rows))
        first = next(pieces)
        column = self.growing(rows, first.dtype, *first.shape[1:])
        column.extend(first)
        for piece in pieces:
            column.extend(piece)
        return column.take()

    def zeros(self, rows: int, dtype: DTypeLike, *row_shape: int) -> Array:
        return self.computed(rows, lambda at: np.zeros((at.stop - at.start, *row_shape), dtype))

    def ones(self, rows: int, dtype: DTypeLike) -> Array:
        return self.computed(rows, lambda at: np.ones(at.stop - at.start, dtype))

    def numbers(self, first: int, stop: int, dtype: DTypeLike) -> Array:
        """`np.arange`."""
        return self.computed(
            stop - first, lambda rows: np.arange(first + rows.start, first + rows.stop, dtype=dtype)
        )

    def chosen(self, column: Array, is_chosen: Array) -> Array:
        return self.computed(len(column), lambda rows: column[rows][is_chosen[rows]])

    def map_with_items(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result]]:
        waiting: deque[Item] = deque()  # `tee` would keep dozens of items that are done with

        def noted(item: Item) -> Item:
            waiting.append(item)
            return item

        return ((waiting.popleft(), result) for result in self.map(work, map(noted, items)))


class _OwnReplica:
    def __init__(self, own: object) -> None:
        self._own = own

    def start(self, method: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        result = method(self._own, *arguments)
        return lambda: result


HERE = Workspace()
