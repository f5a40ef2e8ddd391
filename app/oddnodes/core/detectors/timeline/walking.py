"""One pass over a feed, by any number of workers, with the result that one would get.

A transfer's columns depend on all that came before it, so no worker can begin in the middle. Each
keeps the whole state and takes every chunk in. But it describes and scores only its own chunks,
which is most of the work, and learns the first stage's scores of the others.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.feed import Chunk, Feed
from oddnodes.core.detectors.timeline.model import Described, Stage
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.partitions.workspace import HERE, Replica, Result, Workspace
from oddnodes.core.types import Array, Floats

OWN_CHUNKS = 4  # in a round; each takes 15 MB, and a worker holds up to two rounds


def walk(
    feed: Feed,
    chunks: Callable[[], Iterator[Chunk]],
    first: Stage | None,
    visit: Callable[[Chunk, Array], Result],
    workspace: Workspace = HERE,
    new_state: Callable[[], State] | None = None,
) -> Iterator[Result]:
    """`visit` each chunk in turn with its table. Earlier scores are 0 without `first`."""
    make = partial(_Walker, feed.encoding, new_state or feed[:0].new_state, first, visit)
    return workspace.for_rows(len(feed)).replicated(make, partial(_drive, chunks))


class _Walker:
    """Its two steps change different parts of the state, so either may run ahead of the other."""

    def __init__(
        self,
        encoding: Encoding,
        new_state: Callable[[], State],
        first: Stage | None,
        visit: Callable[[Chunk, Array], Any],
    ) -> None:
        self._encoding, self._state, self._first, self._visit = encoding, new_state(), first, visit
        self._waiting: deque[tuple[Chunk, Described, bool]] = deque()

    def describe(self, chunks: list[Chunk], own: range) -> list[Floats | None]:
        """The first stage's log-odds of its own chunks."""
        found, first = [], self._first
        for place, chunk in enumerate(chunks):
            if chunk.flags:
                chunk.flags.tell(self._state)
            described = Described(self._encoding, self._state, chunk.transfers, place in own)
            self._waiting.append((chunk, described, place in own))
            if place in own:
                found.append(first.predict(described.table, chunk.fold) if first else None)
        return found

    def visit(self, log_odds: list[Floats | None]) -> list[Any]:
        """The results of its own chunks in the oldest round, given all that round's log-odds."""
        results = []
        for first_scores in log_odds:
            chunk, described, is_own = self._waiting.popleft()
            if first_scores is not None:
                described.recall(first_scores)
            if is_own:
                results.append(self._visit(chunk, described.table))
        return results


def _drive(chunks: Callable[[], Iterator[Chunk]], walkers: list[Replica]) -> Iterator[Any]:
    """Workers describe one round ahead, so none waits for another or for the wire."""
    count, remaining = len(walkers), chunks()

    def describe_next() -> list[Callable[[], list[Any]]]:
        some = list(islice(remaining, count * OWN_CHUNKS if count > 1 else 1))
        return [
            walker.start(_Walker.describe, some, range(place, len(some), count))
            for place, walker in enumerate(walkers if some else [])
        ]

    describing, next_describing = describe_next(), describe_next()
    visiting: list[Callable[[], list[Any]]] = []
    while describing:
        log_odds, visited = _in_turn(describing), visiting
        visiting = [walker.start(_Walker.visit, log_odds) for walker in walkers]
        describing, next_describing = next_describing, describe_next()
        yield from _in_turn(visited)
    yield from _in_turn(visiting)


def _in_turn(calls: list[Callable[[], list[Any]]]) -> list[Any]:
    """Wait for each worker's results, and put them in the order of the chunks."""
    shares = [wait() for wait in calls]
    return [shares[at % len(shares)][at // len(shares)] for at in range(sum(map(len, shares)))]
