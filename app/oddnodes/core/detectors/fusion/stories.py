"""Related columns tell one story, so their contributions are pooled into one reason.

Trees spread the credit for a fan-in over dozens of columns. Unpooled, the largest few would say
the same thing several times and leave most of the score unexplained.
"""

import re

import numpy as np

from oddnodes.core.detectors.fusion.layout import Layout
from oddnodes.core.features.columns import Column
from oddnodes.core.types import Floats

# Matched in order against the codes of a node's own columns. Each side is a story of its own.
STORIES = {
    "ring": "tie|mutual|triangles|clustering|density|cycle|round_trips",
    "scatter": "scatter|gather",
    "standing": "pagerank|core|belonging",
    "passing": "relay|delay|lag|sent_|passed_on|size_ratio",
    "repeats": "most_with_one|per_party|quick_repeats",
    "pace": "degree|fan_|burst|transfers|span|gap|irregularity",
    "amounts": "",
}
ON_BOTH_SIDES = ("ring", "scatter", "standing")
# A column that reads as a clause, such as "received from 41 accounts within 2 days", speaks for its
# story unless another one counts this many times as much.
CLEARER = 5.0


class Stories:
    def __init__(self, layout: Layout) -> None:
        stories = [_story(column) for column in layout.own]
        stories += [column.code for column in layout.columns[len(stories) : layout.first_spread]]
        shared = [stories[place] for place in layout.shared_own] + stories[len(layout.own) :]
        for spread, place in layout.spread_of:
            among = "ties" if spread.among.startswith("tie") else spread.among
            stories.append(shared[place] if spread.statistic == "difference" else f"around {among}")
        stories += ["labels"] * (len(layout.columns) - len(stories))
        story = np.unique(stories, return_inverse=True)[1]
        self._order = np.argsort(story, kind="stable")
        self._story = story[self._order]
        self._start = np.flatnonzero(np.diff(self._story, prepend=-1))
        self._clarity = np.array([CLEARER if column.says else 1.0 for column in layout.columns])

    def pooled(self, contributions: Floats) -> Floats:
        """Each story's total, moved to the column that pushes hardest in the same direction."""
        ordered = contributions[:, self._order]
        totals = np.add.reduceat(ordered, self._start, axis=1)
        push = ordered * np.sign(totals)[:, self._story] * self._clarity[self._order]
        hardest = push == np.maximum.reduceat(push, self._start, axis=1)[:, self._story]
        places = np.where(hardest, self._order, len(self._order))
        pooled = np.zeros_like(contributions)
        np.put_along_axis(pooled, np.minimum.reduceat(places, self._start, axis=1), totals, axis=1)
        return pooled


def _story(column: Column) -> str:
    story = next(name for name, pattern in STORIES.items() if re.search(pattern, column.code))
    return story if story in ON_BOTH_SIDES else f"{story} {column.side}"
