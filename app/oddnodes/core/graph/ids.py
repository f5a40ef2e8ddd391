"""Node ids as two flat arrays, so that millions of them can be memory-mapped."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.types import Array, Offsets

END_OF_ID = "\0"


@dataclass(frozen=True, eq=False)
class NodeIds:
    """Distinct ids in code point order. A node's number is its place here.

    So numbers do not depend on the order of a file's rows, and a tie broken by number is a tie
    broken by id.
    """

    text: Array  # uint8: each id in UTF-8, followed by END_OF_ID
    start: Offsets

    @classmethod
    def from_text(cls, text: bytes) -> "NodeIds":
        characters = np.frombuffer(text, np.uint8).copy()
        return cls(characters, np.append(0, np.flatnonzero(characters == 0) + 1))

    @classmethod
    def from_sorted(cls, ids: Iterable[str]) -> "NodeIds":
        return cls.from_text(END_OF_ID.join([*ids, ""]).encode())

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, node: int) -> str:
        return self._encoded(node).decode()

    def take(self, nodes: Array) -> list[str]:
        return [self[node] for node in nodes.tolist()]

    def tolist(self) -> list[str]:
        return str(self.text.data, "utf-8").split(END_OF_ID)[:-1]

    def find(self, node_id: str) -> int:
        """The node's number, or -1."""
        wanted = node_id.encode(errors="surrogatepass")
        node = bisect_left(range(len(self)), wanted, key=self._encoded)
        return node if node < len(self) and self._encoded(node) == wanted else -1

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        # Indexing a memoryview is several times faster than indexing an array.
        return self.text.data, self.start.data

    def _encoded(self, node: int) -> bytes:
        text, start = self._views
        return text[start[node] : start[node + 1] - 1].tobytes()
