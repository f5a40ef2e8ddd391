"""A monitor's running state: what replaying its log on its history gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.monitoring.accounts import Accounts
from oddnodes.core.monitoring.casebook import Casebook, Changes
from oddnodes.core.monitoring.entries import (
    AccountsEntry,
    Answers,
    Batch,
    Entry,
    LabelsEntry,
    ModelEntry,
    TransfersEntry,
)
from oddnodes.core.monitoring.grouping import group
from oddnodes.core.monitoring.scorer import Columns, Scorer
from oddnodes.core.monitoring.watchlist import ScoredBatch, Watchlist
from oddnodes.core.types import Floats

_REPLAYED_AT_ONCE = 20_000


@dataclass(eq=False)
class Desk:
    """One model's scores and the cases that they give."""

    model_id: str
    scorer: Scorer
    watchlist: Watchlist
    casebook: Casebook


@dataclass(eq=False)
class RunningMonitor:
    accounts: Accounts
    champion: Desk
    challenger: Desk | None
    next_transfer: int

    @property
    def clock(self) -> float:
        return self.champion.watchlist.clock

    @property
    def desks(self) -> list[Desk]:
        return [self.champion, self.challenger] if self.challenger else [self.champion]

    def take(
        self, new_accounts: list[str], batch: Batch, *, explain: bool
    ) -> tuple[TransfersEntry, Changes]:
        """Score new transfers and put them into cases."""
        self.accounts.add(new_accounts)
        columns = Columns.of(batch)
        answers, changes = self._answer(self.champion, columns, explain=explain)
        in_shadow = self._answer(self.challenger, columns)[0] if self.challenger else None
        self.next_transfer += len(batch)
        return TransfersEntry(new_accounts, batch, answers, in_shadow), changes

    def apply(self, entry: AccountsEntry | LabelsEntry | ModelEntry) -> None:
        self.accounts.add(entry.new_accounts)
        if isinstance(entry, ModelEntry):
            self.champion.casebook.threshold = entry.cutoffs.threshold
            self.champion.watchlist.floor = entry.cutoffs.floor
        elif isinstance(entry, AccountsEntry):
            for update in entry.updates:
                self.accounts.list_as_own(update.account, update.customer)
            for desk in self.desks:
                desk.scorer.update_accounts(entry.updates, self.accounts)
        else:
            for desk in self.desks:
                desk.scorer.learn(entry.labels, entry.flags)
            if closing := entry.closing:
                parties = self.accounts.party[closing.accounts].tolist()
                closed = closing.case, parties, closing.median_weight
                self.champion.casebook.close(*closed)
                if self.challenger:
                    self.challenger.casebook.close_in_shadow(*closed)

    def replay(self, entries: Iterable[Entry]) -> None:
        """Cases follow the logged scores, so they come out the same under any model."""
        read = {each.name for desk in self.desks for each in desk.scorer.model.encoding.attributes}
        for run in _runs(entries):
            if not isinstance(run, list):
                self.apply(run)
                continue
            for entry in run:
                self.accounts.add(entry.new_accounts)
            batch = Batch.joined([entry.batch for entry in run], read)
            logged = np.array([score for entry in run for score in entry.answers.score])
            self._replay_transfers(batch, logged)

    def _replay_transfers(self, batch: Batch, logged: Floats) -> None:
        """One that has expired only takes up its number."""
        columns, rows = Columns.of(batch), batch.unexpired_rows()
        if rows:
            kept = columns if len(rows) == len(batch) else Columns.of(batch.select(rows))
            scores = np.full(len(batch), -np.inf)
            self.champion.scorer.advance(kept)
            scores[rows] = logged[rows]
            self._file(self.champion, columns, scores)
            if self.challenger:
                scores[rows] = self.challenger.scorer.score(kept).scores
                self._file(self.challenger, columns, scores)
        self.next_transfer += len(batch)

    def rehearse(self) -> None:
        """Take one transfer on an empty state of the same model."""
        scorer, watchlist = self.champion.scorer, self.champion.watchlist
        blank = replace(scorer.state, timeline=scorer.model.encoding.new_state())
        desk = Desk(
            "",
            Scorer(scorer.model, blank),
            Watchlist(watchlist.day, watchlist.limits, 2.0),
            Casebook(2.0, 1),
        )
        self._answer(desk, Columns.of(Batch([""], [0], [0], [1.0], [0.0])))

    def _answer(
        self, desk: Desk, columns: Columns, *, explain: bool = False
    ) -> tuple[Answers, Changes]:
        scored = desk.scorer.score(columns)
        scores, topics = scored.scores, desk.scorer.topics(scored) if explain else []
        changes = self._file(desk, columns, scores)
        alerts = {number - self.next_transfer: case for number, case in changes.alerts.items()}
        return Answers(desk.model_id, scores.tolist(), alerts, topics), changes

    def _file(self, desk: Desk, columns: Columns, scores: Floats) -> Changes:
        scored = ScoredBatch(
            self.next_transfer, columns.source, columns.target, columns.weight, columns.time,
            scores, self.accounts.party, self.accounts.external,
        )  # fmt: skip
        return group(desk.casebook, desk.watchlist, desk.watchlist.add(scored))


def _runs(
    entries: Iterable[Entry],
) -> Iterator[list[TransfersEntry] | AccountsEntry | LabelsEntry | ModelEntry]:
    """Single calls replay far faster together."""
    run: list[TransfersEntry] = []
    size = 0
    for entry in entries:
        # A batch's flags are told before its first transfer, so none may be joined to earlier ones.
        joins = isinstance(entry, TransfersEntry) and not entry.batch.flag
        if run and (size >= _REPLAYED_AT_ONCE or not joins):
            yield run
            run, size = [], 0
        if isinstance(entry, TransfersEntry):
            run.append(entry)
            size += len(entry.batch)
        else:
            yield entry
    if run:
        yield run
