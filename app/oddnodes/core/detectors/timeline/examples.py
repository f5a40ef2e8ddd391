"""What each transfer is an example of, given whatever labels the feed has."""

from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.timeline.encoding import DAY_SECONDS
from oddnodes.core.detectors.timeline.feed import Batch, Feed
from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.detectors.timeline.schemes import plant
from oddnodes.core.graph.index import UNLABELLED
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.types import Array, Nodes

# A suspect is a transfer of an illicit account: only some of those are the laundering.
UNKNOWN, CLEAN, FLAGGED, SUSPECT, PLANTED, LEFT_OUT = range(6)
SUSPECT_FOR_DAYS = 180  # before a report
FLAGS_TO_HALVE = 100
FOLDS = 3
FEWEST_TRANSFERS, MOST_COPIES = 20_000, 200
PLANTED_SHARE, FEWEST_PLANTED, MOST_PLANTED = 0.01, 1000, 8000


@dataclass(frozen=True, eq=False)
class Examples:
    feed: Feed
    role: Array  # int8
    fold: Array  # int8
    suspect: Nodes  # the illicit account behind each suspect
    copies: int = 1  # of each real transfer

    @classmethod
    def of(cls, feed: Feed) -> "Examples":
        """A transfer's fold is that of its quieter end, or of the account that is suspected."""
        transfers, accounts, flag = feed.transfers, feed.accounts, feed.flag
        # The entry at the end of each of these is for NO_NODE.
        label = np.append(accounts.label, np.int8(UNLABELLED))
        filed = np.append(accounts.label_time, np.nan)
        unexplained = label == 1
        unexplained[transfers.source[flag == 1]] = unexplained[transfers.target[flag == 1]] = False

        role = np.where(flag == 0, CLEAN, UNKNOWN).astype(np.int8)
        role[(label[transfers.source] == 0) & (label[transfers.target] == 0)] = CLEAN
        fold = (_quieter_end(feed) % FOLDS).astype(np.int8)
        suspect = np.full(len(feed), NO_NODE, np.int32)
        account_fold = np.cumsum(unexplained) % FOLDS
        window = SUSPECT_FOR_DAYS * DAY_SECONDS / feed.encoding.unit_seconds
        for end in (transfers.source, transfers.target):
            rows = np.flatnonzero(unexplained[end])
            role[rows[role[rows] == UNKNOWN]] = LEFT_OUT
            before_report = filed[end[rows]] - transfers.time[rows]
            rows = rows[~((before_report < 0) | (before_report > window))]
            role[rows], suspect[rows], fold[rows] = SUSPECT, end[rows], account_fold[end[rows]]
        role[flag == 1] = FLAGGED
        return cls(feed, role, fold, suspect)

    def with_schemes(self, random: np.random.Generator) -> "Examples":
        """With made-up laundering among the transfers. A small feed is first repeated, side by
        side, so that the schemes do not swamp it."""
        copies = min(-(-FEWEST_TRANSFERS // len(self.feed)), MOST_COPIES)
        size = copies * len(self.feed)
        count = np.clip(PLANTED_SHARE * size, FEWEST_PLANTED, MOST_PLANTED)
        count = int(max(count * planted_need(np.sum(self.role == FLAGGED)), FEWEST_PLANTED / 4))
        planted = plant(self.feed, count, random)
        real = self._repeated(copies)
        copy = planted.scheme % copies
        places = (planted.after + 1) * copies

        def merged(column: Array, added: Array | int) -> Array:
            return np.insert(column, places, added, axis=0)

        own, transfers, feed = self.feed.transfers, real.feed.transfers, real.feed
        batch = Batch(
            merged(transfers.source, self._in_copy(planted.source, copy)),
            merged(transfers.target, self._in_copy(planted.target, copy)),
            merged(transfers.amount, planted.amount),
            merged(transfers.time, own.time[planted.after]),
            merged(transfers.attributes, own.attributes[planted.like]),
        )
        flag_time = merged(feed.flag_time, 0)
        return Examples(
            replace(feed, transfers=batch, flag=merged(feed.flag, UNLABELLED), flag_time=flag_time),
            merged(real.role, PLANTED),
            merged(real.fold, planted.scheme % FOLDS),
            merged(real.suspect, NO_NODE),
            copies,
        )

    def _repeated(self, copies: int) -> "Examples":
        if copies == 1:
            return self
        feed = self.feed
        rows, copy = np.divmod(np.arange(copies * len(feed)), copies)
        transfers = feed.transfers[rows]
        transfers = replace(
            transfers,
            source=self._in_copy(transfers.source, copy),
            target=self._in_copy(transfers.target, copy),
        )
        accounts = feed.accounts[np.tile(np.arange(len(feed.accounts)), copies)]
        feed = replace(feed[rows], transfers=transfers, accounts=accounts)
        return Examples(feed, self.role[rows], self.fold[rows], self.suspect[rows], copies)

    def _in_copy(self, accounts: Nodes, copy: Array) -> Nodes:
        moved = accounts + copy * len(self.feed.accounts)
        return np.where(accounts == NO_NODE, NO_NODE, moved).astype(np.int32)


def planted_need(flagged: float) -> float:
    """From 1 down to 0: the more real examples there are, the less made-up ones should count."""
    return FLAGS_TO_HALVE / (FLAGS_TO_HALVE + flagged)


def _quieter_end(feed: Feed) -> Nodes:
    """Every fold must have seen each hub and each stretch of time, or it would find them odd."""
    source, target, size = feed.transfers.source, feed.transfers.target, len(feed.accounts) + 1
    busy = np.bincount(source + 1, minlength=size) + np.bincount(target + 1, minlength=size)
    return np.where(busy[source + 1] <= busy[target + 1], source, target)


def supervision(feed: Feed) -> Supervision:
    label = feed.accounts.label
    if (feed.flag == 1).any() and (feed.flag == 0).any():
        return "flags"
    if (label == 1).any() and (label == 0).any():
        return "labels"
    return "positives" if (feed.flag == 1).any() or (label == 1).any() else "none"
