"""What each transfer is an example of, given whatever labels the feed has."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS
from oddnodes.core.detectors.timeline.feed import Batch, Chunk, Feed
from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.detectors.timeline.schemes import Planted, plant
from oddnodes.core.detectors.timeline.state import insert_records
from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.partitions.stretches import count_each, count_where, stretches
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Nodes

# A suspect is a transfer of an illicit account: only some of those are the laundering.
UNKNOWN, CLEAN, FLAGGED, SUSPECT, PLANTED, LEFT_OUT = range(6)
SUSPECT_FOR_DAYS = 180  # before a report
FLAGS_TO_HALVE = 100
FOLDS = 3
FEWEST_TRANSFERS, MOST_COPIES = 20_000, 200
PLANTED_SHARE, FEWEST_PLANTED, MOST_PLANTED = 0.01, 1000, 8000
# `suspect` is the illicit account behind a SUSPECT.
EXAMPLE = np.dtype([("role", "i1"), ("fold", "i1"), ("suspect", "i4")])


@dataclass(frozen=True, eq=False)
class Examples:
    feed: Feed
    notes: Array  # each transfer's EXAMPLE
    copies: int = 1  # of each real transfer
    planted: Planted | None = None  # among the feed's transfers, but not yet merged with them

    @classmethod
    def of(cls, feed: Feed, workspace: Workspace = HERE) -> "Examples":
        """A transfer's fold is that of its quieter end, or of the account that is suspected."""
        # The entry at the end of each of these is for NO_NODE.
        label = np.append(feed.accounts.label, np.int8(UNLABELLED))
        filed = np.append(feed.accounts.label_time, np.nan)
        busy = np.add(*feed.payments)
        unexplained = label == 1
        for rows, end in product(stretches(len(feed)), feed.transfers.ends):
            unexplained[end[rows][feed.flag[rows] == 1]] = False
        account_fold = np.cumsum(unexplained) % FOLDS
        window = SUSPECT_FOR_DAYS * DAY_SECONDS / feed.encoding.unit_seconds

        def noted(stretch: slice) -> Array:
            transfers, flag = feed.transfers[stretch], feed.flag[stretch]
            notes, (source, target) = np.empty(len(flag), EXAMPLE), transfers.ends
            role, fold, suspect = notes["role"], notes["fold"], notes["suspect"]
            is_clean = (flag == 0) | ((label[source] == 0) & (label[target] == 0))
            role[:], suspect[:] = np.where(is_clean, CLEAN, UNKNOWN), NO_NODE
            # Every fold must have seen each hub and each span of time, or it would find them odd.
            fold[:] = np.where(busy[source] <= busy[target], source, target) % FOLDS
            for end in transfers.ends:
                rows = np.flatnonzero(unexplained[end])
                role[rows[role[rows] == UNKNOWN]] = LEFT_OUT
                before_report = filed[end[rows]] - transfers.time[rows]
                rows = rows[~((before_report < 0) | (before_report > window))]
                role[rows], suspect[rows], fold[rows] = SUSPECT, end[rows], account_fold[end[rows]]
            role[flag == 1] = FLAGGED
            return notes

        return cls(feed, workspace.computed(len(feed), noted))

    @property
    def fold(self) -> Array:
        return self.notes["fold"]

    @cached_property
    def role_counts(self) -> Array:
        counts = count_each(self.notes["role"], LEFT_OUT + 1)[:-1]
        counts[PLANTED] = len(self.planted.after) if self.planted else 0
        return counts

    def with_schemes(self, random: np.random.Generator) -> "Examples":
        """With made-up laundering among the transfers. A small feed is first repeated, side by
        side, so that the schemes do not swamp it."""
        copies = min(-(-FEWEST_TRANSFERS // len(self.feed)), MOST_COPIES)
        size = copies * len(self.feed)
        count = np.clip(PLANTED_SHARE * size, FEWEST_PLANTED, MOST_PLANTED)
        count = int(max(count * planted_need(self.role_counts[FLAGGED]), FEWEST_PLANTED / 4))
        planted = plant(self.feed, count, random)
        copy = planted.scheme % copies
        in_copies = planted._replace(
            after=(planted.after + 1) * copies - 1,
            source=self._in_copy(planted.source, copy),
            target=self._in_copy(planted.target, copy),
            like=planted.like * copies,
        )
        return replace(self._repeated(copies), planted=in_copies)

    def chunks(self) -> Iterator[Chunk]:
        """With the planted transfers merged in, which their `rows` count too."""
        planted, real = self.planted, self.feed.transfers
        assert planted
        time, attributes = real.time[planted.after], real.attributes[planted.like]
        batch = Batch(planted.source, planted.target, planted.amount, time, attributes)
        notes = np.empty(len(batch), EXAMPLE)
        notes["role"], notes["fold"], notes["suspect"] = PLANTED, planted.scheme % FOLDS, NO_NODE
        for chunk in self.feed.chunks():
            rows = chunk.rows
            added = slice(*planted.after.searchsorted([rows.start, rows.stop]).tolist())
            places = planted.after[added] + 1 - rows.start
            columns = zip(vars(chunk.transfers).values(), vars(batch[added]).values(), strict=True)
            merged = Batch(*(np.insert(own, places, more, axis=0) for own, more in columns))
            noted = insert_records(self.notes[rows], places, notes[added])
            rows = slice(rows.start + added.start, rows.stop + added.stop)
            yield Chunk(rows, merged, chunk.flags, noted["fold"], noted)

    def _repeated(self, copies: int) -> "Examples":
        if copies == 1:
            return self
        rows, copy = np.divmod(np.arange(copies * len(self.feed)), copies)
        feed = self.feed[rows]
        source, target = (self._in_copy(end, copy) for end in feed.transfers.ends)
        transfers = replace(feed.transfers, source=source, target=target)
        accounts = feed.accounts[np.tile(np.arange(len(feed.accounts)), copies)]
        feed = replace(feed, transfers=transfers, accounts=accounts)
        return Examples(feed, self.notes[rows], copies)

    def _in_copy(self, accounts: Nodes, copy: Array) -> Nodes:
        moved = accounts + copy * len(self.feed.accounts)
        return np.where(accounts == NO_NODE, NO_NODE, moved).astype(np.int32)


def planted_need(flagged: float) -> float:
    """From 1 down to 0: the more real examples there are, the less made-up ones should count."""
    return FLAGS_TO_HALVE / (FLAGS_TO_HALVE + flagged)


def count_flags(feed: Feed, value: int) -> int:
    return count_where(len(feed), lambda rows: feed.flag[rows] == value)


def supervision(feed: Feed) -> Supervision:
    label, has_flagged = feed.accounts.label, count_flags(feed, 1) > 0
    if has_flagged and count_flags(feed, 0):
        return "flags"
    if (label == 1).any() and (label == 0).any():
        return "labels"
    return "positives" if has_flagged or (label == 1).any() else "none"
