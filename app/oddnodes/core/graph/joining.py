"""Sets of node ids: matched, joined and cut."""

from collections.abc import Sequence

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.graph.ids import NodeIds, fold
from oddnodes.core.types import Array, Nodes, Offsets


def find_ids(known: NodeIds, wanted: NodeIds) -> Nodes:
    """`known.find` for each of `wanted`. Two spellings may lead to one node."""
    return _with_folded(known, wanted, _find_exactly(known, wanted))


def match_ids(known: NodeIds, wanted: NodeIds) -> Nodes:
    """The node of `known` that is each account of `wanted`, or -1. No node is given twice.

    >>> known = NodeIds.from_sorted(["a", "b c"])
    >>> match_ids(known, NodeIds.from_sorted(["b\\xa0c", "d"])).tolist()
    [1, -1]
    """
    exact = _find_exactly(known, wanted)
    found = _with_folded(known, wanted, exact)
    # Format 1 may hold two spellings as two accounts, and they stay two.
    by_fold = np.flatnonzero(found != exact)
    by_fold = by_fold[~np.isin(found[by_fold], exact)]
    nodes, first = np.unique(found[by_fold], return_index=True)
    exact[by_fold[first]] = nodes
    return exact


def join_ids(first: NodeIds, second: NodeIds) -> tuple[NodeIds, Nodes, Nodes]:
    """The union, and the place in it of each node of `first` and of `second`.

    An account of both is spelled as in `first`, so only the first places are sure to rise.
    """
    found = match_ids(first, second)
    is_new = found < 0
    union, first_places, new_places = merge_ids(first, select_ids(second, is_new))
    found[~is_new], found[is_new] = first_places[found[~is_new]], new_places
    return union, first_places, found


def merge_ids(first: NodeIds, second: NodeIds) -> tuple[NodeIds, Nodes, Nodes]:
    """`join_ids` for two sets that share no id."""
    first_places = np.arange(len(first), dtype=np.int32)
    if not len(second):
        return first, first_places, np.empty(0, np.int32)
    before, _ = _search(first.text, first.start, second.text, second.start)
    lengths = np.diff(second.start)
    text = np.insert(first.text, np.repeat(first.start[before], lengths), second.text)
    start = np.append(0, np.cumsum(np.insert(np.diff(first.start), before, lengths)))
    first_places += np.cumsum(np.bincount(before, minlength=len(first) + 1), dtype=np.int32)[:-1]
    return NodeIds(text, start), first_places, before + np.arange(len(second), dtype=np.int32)


def merge_all(sets: Sequence[NodeIds]) -> tuple[NodeIds, Nodes]:
    """The union of sets that share no id, and the place in it of each of their nodes in turn."""
    if len(sets) == 1:
        return sets[0], np.arange(len(sets[0]), dtype=np.int32)
    # Halves of equal size, so that one large set among many small ones is copied once.
    sizes = np.cumsum([len(ids) for ids in sets[:-1]])
    half = int(sizes.searchsorted(sizes[-1] / 2)) + 1
    (first, in_first), (second, in_second) = merge_all(sets[:half]), merge_all(sets[half:])
    union, first_places, second_places = merge_ids(first, second)
    return union, np.concatenate([first_places[in_first], second_places[in_second]])


def select_ids(ids: NodeIds, wanted: Array) -> NodeIds:
    """The ids where the mask `wanted` is true."""
    lengths = np.diff(ids.start)
    return NodeIds(ids.text[np.repeat(wanted, lengths)], np.append(0, np.cumsum(lengths[wanted])))


def _find_exactly(known: NodeIds, wanted: NodeIds) -> Nodes:
    if np.array_equal(known.text, wanted.text):
        return np.arange(len(known), dtype=np.int32)
    if not len(known):
        return np.full(len(wanted), -1, np.int32)
    place, is_there = _search(known.text, known.start, wanted.text, wanted.start)
    return np.where(is_there, place, np.int32(-1))


def _with_folded(known: NodeIds, wanted: NodeIds, exact: Nodes) -> Nodes:
    missing = np.flatnonzero(exact < 0)
    if not (len(missing) and len(known)):
        return exact
    if not known.by_folded_form:
        missing = np.intersect1d(missing, wanted.may_fold(), assume_unique=True)
    folded = list(map(fold, wanted.take(missing)))
    plain = _find_exactly(known, NodeIds.from_sorted(folded))  # searching needs no order in these
    found = exact.copy()
    found[missing] = np.where(plain < 0, [known.by_folded_form.get(f, -1) for f in folded], plain)
    return found


@kernel
def _search(
    text: Array, start: Offsets, wanted: Array, wanted_start: Offsets
) -> tuple[Nodes, Array]:
    """Where each wanted id is, or would go, among the sorted ones; and whether it is there."""
    places = np.empty(len(wanted_start) - 1, np.int32)
    is_there = np.zeros(len(places), np.bool_)
    for row in range(len(places)):
        low, high = 0, len(start) - 1
        while low < high:
            middle = (low + high) // 2
            ours, theirs = wanted_start[row], start[middle]
            while wanted[ours] == text[theirs] and wanted[ours] != 0:
                ours += 1
                theirs += 1
            if text[theirs] < wanted[ours]:
                low = middle + 1
            else:
                high = middle
                is_there[row] |= text[theirs] == wanted[ours]
        places[row] = low
    return places, is_there
