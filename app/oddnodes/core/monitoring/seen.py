"""Finds the transfers that may have had an id before, without holding all ids in memory.

Older ids are kept as sorted runs of hashes, which can stay on disk. Runs of like size are merged,
so there are few, as in a log-structured merge tree (O'Neil et al. 1996).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Offsets

LARGEST_MERGE = 2**24  # ids; a merge holds its runs in memory


@dataclass(frozen=True, eq=False)
class IdRun:
    """
    >>> run = IdRun.merged([IdRun.of(hashes(["a", "b"]), 0), IdRun.of(hashes(["c"]), 2)])
    >>> sorted(run.candidates(hashes(["c", "d", "a"])))
    [(0, 2), (2, 0)]
    """

    hashes: Array  # sorted
    numbers: Array

    @classmethod
    def of(cls, hashes: Array, first_number: int) -> "IdRun":
        order = np.argsort(hashes)
        return cls(hashes[order], order + first_number)

    @classmethod
    def merged(cls, runs: Sequence["IdRun"]) -> "IdRun":
        joined = np.concatenate([run.hashes for run in runs])
        order = np.argsort(joined, kind="stable")  # which merges sorted stretches in one pass
        return cls(joined[order], np.concatenate([run.numbers for run in runs])[order])

    def candidates(self, wanted: Array) -> list[tuple[int, int]]:
        """A place in `wanted` and a transfer's number, for each hash that they share."""
        return _candidates(self.hashes, self.numbers, wanted)


def hashes(ids: Sequence[str]) -> Array:
    packed = NodeIds.from_sorted(ids)  # hashing needs no order
    return hash_texts(packed.text, packed.start, 1)


def runs_to_merge(sizes: Sequence[int], newest: int) -> int:
    """How many of the last runs to merge with a new one.

    >>> runs_to_merge([100, 10, 4], 3), runs_to_merge([100, 40], 3)
    (2, 0)
    """
    taken = 0
    for size in reversed(sizes):
        if size > 2 * newest or size + newest > LARGEST_MERGE:
            break
        newest, taken = newest + size, taken + 1
    return taken


@kernel
def hash_texts(text: Array, start: Offsets, separator_bytes: int) -> Array:
    """FNV-1a and a final mix. These are stored, so no library's changing hash will do."""
    found = np.empty(len(start) - 1, np.uint64)
    for row in range(len(found)):
        value = np.uint64(0xCBF29CE484222325)
        for byte in text[start[row] : start[row + 1] - separator_bytes]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        found[row] = value ^ (value >> np.uint64(32))
    return found


@kernel
def _candidates(known: Array, numbers: Array, wanted: Array) -> list[tuple[int, int]]:
    found = [(0, 0)][:0]
    for row in range(len(wanted) if len(known) else 0):
        # Hashes are spread evenly, so a few guesses land a few places from the one that is sought.
        value, place = wanted[row], 0
        for _ in range(4):
            gap = (float(value) - float(known[place])) / 2.0**64 * len(known)
            place = min(max(place + int(gap), 0), len(known) - 1)
        while place and known[place - 1] >= value:
            place -= 1
        while place < len(known) and known[place] <= value:
            if known[place] == value:
                found.append((row, int(numbers[place])))
            place += 1
    return found
