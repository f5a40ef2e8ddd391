"""Random draws that follow an account's id, so that other accounts do not change them."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Offsets

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, with well-mixed bits


def id_hashes(ids: NodeIds, seed: int) -> Array:
    """A uniform uint64 for each node, which depends only on its id and the seed.

    Examples
    --------
    >>> few, more = NodeIds.from_sorted("bc"), NodeIds.from_sorted("abc")
    >>> id_hashes(few, 7).tolist() == id_hashes(more, 7).tolist()[1:]
    True
    """
    hashes = np.full(len(ids), np.random.default_rng(seed).integers(2**64, dtype=np.uint64))
    _mix_in(np.asarray(ids.text), np.asarray(ids.start), hashes)
    return hashes


@kernel
def _mix_in(text: Array, start: Offsets, hashes: Array) -> None:
    for node in range(len(hashes)):
        mixed = hashes[node]
        for place in range(start[node], start[node + 1]):
            mixed = (mixed ^ np.uint64(text[place])) * MULTIPLIER
            mixed ^= mixed >> np.uint64(32)
        hashes[node] = mixed
