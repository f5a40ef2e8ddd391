"""Scoring transfers on a state that must not keep them, as in a live call."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from oddnodes.core.detectors.timeline.pairs import find_slots
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.types import Array, Nodes


@contextmanager
def borrowed(
    state: State, source: Nodes, target: Nodes, others: Nodes | None = None
) -> Iterator[None]:
    """Undo a step on these transfers, and `set_accounts` on their ends or on `others`.

    The cost grows with the transfers and the pending news, and not with the state.
    """
    rows = np.concatenate([source, target, source[:0] if others is None else others]) + 1
    state.make_room(rows.max(initial=0))
    pending, touched = state.pending, np.zeros(len(state.accounts), bool)
    touched[rows] = True
    news = pending[touched[pending["source"] + 1] | touched[pending["target"] + 1]]
    rows = np.concatenate([rows, news["source"] + 1, news["target"] + 1])

    pairs, slots = state.pairs, find_slots(state.pairs, source, target)
    parts: list[tuple[Array, Array]] = [
        (state.accounts, rows),
        (state.scores, np.append(rows, state.scores["payers"][rows])),
        (state.features, rows),
        (state.segments, np.arange(len(state.segments))),
        (state.totals, np.arange(1)),
        (pairs, slots),
    ]
    # As bytes, since NumPy is slow to copy records field by field.
    tables = [(array[:, None].view(np.uint8), places) for array, places in parts]
    saved = [table[places] for table, places in tables]
    state.pending = news
    try:
        yield
    finally:
        pairs[:, None].view(np.uint8)[find_slots(pairs, source, target)] = 0
        for (table, places), before in zip(tables, saved, strict=True):
            table[places] = before
        state.pairs, state.pending = pairs, pending
