"""The table of pairs: open addressing, with both directions of a pair in one slot."""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.timeline.state import FEWEST_PAIR_SLOTS, PAIR, State, as_bytes
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.types import Array, Nodes

FULL, GROWTH = 0.75, 1.5
PAIRS_PER_ACCOUNT = 48  # on average; beyond it, those that have been idle longest are forgotten
ALWAYS_KEPT = 50_000
FORGOTTEN_AFTER_DAYS = 400  # a yearly payment stays familiar
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def pair_key(one: int, other: int) -> int:
    """Of two rows of the state. Never 0, which marks a free slot."""
    return (min(one, other) << 32) + max(one, other) + 1


@kernel
def home_slot(key: int, slots: int) -> int:
    mixed = np.uint64(key) * GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(32))) * GOLDEN
    return int(np.int64((mixed >> np.uint64(32)) * np.uint64(slots) >> np.uint64(32)))


@kernel
def find_slot(pairs: Array, key: int) -> int:
    """The key's slot, or the free one where it belongs."""
    slot = home_slot(key, len(pairs))
    while pairs[slot].key != key and pairs[slot].key != 0:
        slot = slot + 1 if slot + 1 < len(pairs) else 0
    return slot


@kernel
def find_slots(pairs: Array, source: Nodes, target: Nodes) -> Array:
    slots = np.empty(len(source), np.int64)
    for at in range(len(source)):
        slots[at] = find_slot(pairs, pair_key(source[at] + 1, target[at] + 1))
    return slots


def rebuild_pairs(state: State) -> None:
    """Make room in a full table. When it fills depends on the transfers alone, not on batches."""
    totals = state.totals[0]
    kept = _kept_pairs(state.pairs, totals["accounts"])
    totals["pairs"] = count = sum(map(len, kept))
    # Slots are in the order of their hashes, so the new table takes memory only as `kept` frees it.
    state.pairs = np.zeros(max(FEWEST_PAIR_SLOTS, int(GROWTH * count / FULL)), PAIR)
    while kept:
        _insert(kept.pop(0), state.pairs)


def _kept_pairs(pairs: Array, accounts: int) -> list[Array]:
    blocks = [pairs[rows] for rows in stretches(len(pairs))]
    held = np.concatenate([_last_used(block)[block["key"] != 0] for block in blocks])
    oldest = held.max() - FORGOTTEN_AFTER_DAYS
    surplus = len(held) - max(ALWAYS_KEPT, PAIRS_PER_ACCOUNT * accounts)
    if surplus > 0:
        held.partition(surplus)
        oldest = max(oldest, held[surplus])
    del held
    return [
        as_bytes(block)[(block["key"] != 0) & (_last_used(block) >= oldest)].view(PAIR)
        for block in blocks
    ]


def _last_used(pairs: Array) -> Array:
    return np.maximum(pairs["up"]["last"], pairs["down"]["last"])


@kernel
def _insert(kept: Array, pairs: Array) -> None:
    for pair in kept:
        pairs[find_slot(pairs, pair.key)] = pair
