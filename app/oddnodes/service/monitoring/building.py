"""A monitor's state from nothing but its history and its log. This needs no checkpoint."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.drift import Profile
from oddnodes.core.monitoring.accounts import Accounts
from oddnodes.core.monitoring.budget import calibrate, days_spanned, hub_size
from oddnodes.core.monitoring.casebook import Casebook
from oddnodes.core.monitoring.entries import Cutoffs, Entry, Lane, Setup, TransfersEntry
from oddnodes.core.monitoring.history import as_batch
from oddnodes.core.monitoring.running import Desk, RunningMonitor
from oddnodes.core.monitoring.scorer import Scorer, conventions_of
from oddnodes.core.monitoring.seen import IdRun, hash_texts, hashes
from oddnodes.core.monitoring.watchlist import Watchlist
from oddnodes.core.types import Progress
from oddnodes.errors import InvalidInputError
from oddnodes.service.context import Service
from oddnodes.service.monitoring.checkpoints import Checkpoints, Snapshot, timeline_of
from oddnodes.store.monitors import Checkpoint

_PROFILED = 200_000
_IDS_IN_A_RUN = 1_000_000


class Candidate:
    """A model that has scored a monitor's history."""

    def __init__(
        self,
        service: Service,
        model_id: str,
        history: Graph,
        progress: Progress,
        stand_ins: dict[str, int] | None = None,
    ) -> None:
        model = timeline_of(service, model_id)
        self.model_id, self.conventions = model_id, conventions_of(model, history)
        self.scorer, self.scores, self.nodes = Scorer.after(
            model, history, progress, stand_ins or {}
        )
        self.batch = as_batch(history, self.scores, self.nodes)
        self.days = days_spanned(self.batch.time, self.conventions.day)

    def lane(self, cases_per_day: float, since: int = 0) -> Lane:
        batch = self.batch
        cutoffs, _ = calibrate(batch, self.conventions, cases_per_day * self.days)
        # Early on, every counterparty is new, so the later half is what a feed should be like.
        latest = slice(-min(len(batch.score) // 2 + 1, _PROFILED), None)
        profile = Profile.of(np.column_stack([batch.score[latest], batch.weight[latest]]))
        deciles = np.nan_to_num(profile.deciles).tolist()
        return Lane(self.model_id, cutoffs, since, deciles, profile.shares.tolist())


def after_history(
    setup: Setup, history: Graph, champion: Candidate, challenger: Candidate | None = None
) -> RunningMonitor:
    """The history opens no cases, and none of its transfers joins one."""
    pasts = Watchlist.empty(setup.conventions, np.inf)
    pasts.add(champion.batch)
    pasts.forget_rows()
    hub_from = hub_size(pasts.counterparties())

    def desk(candidate: Candidate, cutoffs: Cutoffs) -> Desk:
        if candidate.conventions.day != setup.conventions.day:
            raise InvalidInputError(f"model_id: {candidate.model_id} has another `step_seconds`.")
        watchlist, casebook = deepcopy(pasts), Casebook(cutoffs.threshold, hub_from)
        watchlist.floor = cutoffs.floor
        return Desk(candidate.model_id, candidate.scorer, watchlist, casebook)

    return RunningMonitor(
        Accounts.of(history, champion.nodes),
        desk(champion, setup.first_cutoffs),
        desk(challenger, setup.challenger.cutoffs) if challenger and setup.challenger else None,
        setup.history_transfers,
    )


def with_history_ids(
    checkpoints: Checkpoints, checkpoint: Checkpoint, history: Graph
) -> Checkpoint:
    """Made ids are left out: their spelling says where they are."""
    ids = history.transfers.ids
    own = np.flatnonzero(np.diff(ids.start))
    if not len(own):
        return checkpoint
    run = IdRun.of(hash_texts(ids.text, ids.start, 0)[own], 0)
    return checkpoints.with_ids(checkpoint, replace(run, numbers=own[run.numbers]))


class Rebuild:
    """Replays the log from its start, under models that may be new."""

    def __init__(
        self, service: Service, checkpoints: Checkpoints, first: Checkpoint, running: RunningMonitor
    ) -> None:
        self._logs, self._checkpoints = service.store.monitors, checkpoints
        self._first, self._running = first, running
        self._sequence = 0
        self._hashes = [np.empty(0, np.uint64)]

    def follow(self, monitor_id: str, progress: Progress) -> None:
        """Up to the log's present end."""
        through = self._logs.head(monitor_id).position.sequence
        ids: list[str] = []

        def entries() -> Iterator[Entry]:
            for sequence, _, entry in self._logs.entries(monitor_id, self._sequence, through):
                progress(sequence / through, "replaying the log")
                ids.extend(entry.batch.id if isinstance(entry, TransfersEntry) else ())
                if len(ids) >= _IDS_IN_A_RUN:
                    self._hashes.append(hashes(ids))
                    ids.clear()
                yield entry

        self._running.replay(entries())
        self._hashes.append(hashes(ids))
        self._sequence = through

    def save(self, history: Graph) -> Checkpoint:
        checkpoints, hashed = self._checkpoints, np.concatenate(self._hashes)
        checkpoint = with_history_ids(checkpoints, self._first, history)
        if len(hashed):
            checkpoint = checkpoints.with_ids(checkpoint, IdRun.of(hashed, len(history.transfers)))
        return checkpoints.with_state(checkpoint, Snapshot.of(self._running, self._sequence))
