"""Node ids as two flat arrays, so that millions of them can be memory-mapped."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.types import Array, Nodes, Offsets

END_OF_ID = "\0"

_NON_BREAKING_SPACE = re.compile("[\xa0\u2007\u202f]")
_HEX_ADDRESS = re.compile("0[xX][0-9a-fA-F]{40,}")


def fold(node_id: str) -> str:
    r"""The form that all spellings of one id share.

    >>> fold("Jose\u0301\xa0Ruiz") == "Jos\xe9 Ruiz"
    True
    >>> fold("0x" + 20 * "Ab") == "0x" + 20 * "ab", fold("ACME")
    (True, 'ACME')
    """
    if node_id.isascii():
        return node_id.lower() if _HEX_ADDRESS.fullmatch(node_id) else node_id
    return _NON_BREAKING_SPACE.sub(" ", unicodedata.normalize("NFC", node_id))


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
        """The number of the node with this spelling, or else with its folded form, or else -1."""
        if (node := self._find_exactly(node_id)) >= 0:
            return node
        folded = fold(node_id)
        if folded != node_id and (node := self._find_exactly(folded)) >= 0:
            return node
        return self.by_folded_form.get(folded, -1)

    def spellings(self, names: Iterable[str]) -> dict[str, str]:
        """For each name, its stored spelling; for a new account, the first one among `names`."""
        first: dict[str, str] = {}
        return {
            name: self[node]
            if (node := self.find(name)) >= 0
            else first.setdefault(fold(name), name)
            for name in names
        }

    @cached_property
    def by_folded_form(self) -> dict[str, int]:
        """Only the nodes whose id is not its own folded form."""
        nodes = self.may_fold()[::-1]
        return {
            folded: node
            for node, name in zip(nodes.tolist(), self.take(nodes), strict=True)
            if (folded := fold(name)) != name
        }

    def may_fold(self) -> Nodes:
        """The nodes whose id is not plainly its own folded form. Usually there are none."""
        text, first = self.text, self.start[:-1]
        second = text.take(first + 1, mode="clip")
        chosen = (text[first] == ord("0")) & np.isin(second, (ord("x"), ord("X")))
        if chosen.any():
            chosen &= np.logical_or.reduceat((text >= ord("A")) & (text <= ord("X")), first)
        if text.max(initial=0) > 127:
            chosen |= np.logical_or.reduceat(text > 127, first)
        return np.flatnonzero(chosen).astype(np.int32)

    def _find_exactly(self, node_id: str) -> int:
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
