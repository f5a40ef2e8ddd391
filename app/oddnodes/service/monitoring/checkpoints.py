"""A monitor's running state and its index of ids, as files."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.monitoring.accounts import Accounts, SavedAccounts
from oddnodes.core.monitoring.casebook import Casebook
from oddnodes.core.monitoring.entries import Setup
from oddnodes.core.monitoring.running import Desk, RunningMonitor
from oddnodes.core.monitoring.scorer import Scorer, ScorerState
from oddnodes.core.monitoring.seen import IdRun, runs_to_merge
from oddnodes.core.monitoring.watchlist import Watchlist
from oddnodes.core.types import Floats
from oddnodes.service import models, resources
from oddnodes.service.context import Service
from oddnodes.store.monitors import Checkpoint, LockedLog
from oddnodes.store.packed import pack, unpack
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Resource

HISTORY_SCORES = "history_scores"
_STATE = "state"


@dataclass(frozen=True)
class SavedDesk:
    scorer: ScorerState
    watchlist: Watchlist
    casebook: bytes


@dataclass(frozen=True)
class Snapshot:
    """A copy, which can be written out while the monitor goes on."""

    sequence: int
    next_transfer: int
    accounts: SavedAccounts
    desks: list[SavedDesk]

    @classmethod
    def of(cls, running: RunningMonitor, sequence: int) -> "Snapshot":
        desks = [
            SavedDesk(deepcopy(desk.scorer.state), deepcopy(desk.watchlist), pack(desk.casebook))
            for desk in running.desks
        ]
        return cls(sequence, running.next_transfer, running.accounts.saved(), desks)


class Checkpoints:
    def __init__(self, service: Service, monitor: Resource) -> None:
        self._service, self._files, self._monitor = service, service.store.files, monitor

    def first(self, history_scores: Floats) -> Checkpoint:
        """Nothing yet but the answers that the history's transfers get when they are resent."""
        digest = self._files.write(self._monitor, {"scores": history_scores})
        return Checkpoint(0, 0, {HISTORY_SCORES: digest}, [])

    def bare(self, checkpoint: Checkpoint) -> Checkpoint:
        return Checkpoint(0, 0, {HISTORY_SCORES: checkpoint.files[HISTORY_SCORES]}, [])

    def history_scores(self) -> Floats:
        return self._service.store.load(self._monitor, HISTORY_SCORES)["scores"]

    def with_ids(self, checkpoint: Checkpoint, run: IdRun) -> Checkpoint:
        kept = len(checkpoint.id_runs) - runs_to_merge(checkpoint.id_runs, len(run.hashes))
        merged = range(kept, len(checkpoint.id_runs))
        run = IdRun.merged([*(self._run(checkpoint, place) for place in merged), run])
        dropped = set(map(_ids_part, merged))
        files = {part: digest for part, digest in checkpoint.files.items() if part not in dropped}
        files[_ids_part(kept)] = self._files.write(self._monitor, to_plain(run))
        sizes = [*checkpoint.id_runs[:kept], len(run.hashes)]
        return replace(checkpoint, files=files, id_runs=sizes)

    def with_state(self, checkpoint: Checkpoint, snapshot: Snapshot) -> Checkpoint:
        files = checkpoint.files | {_STATE: self._files.write(self._monitor, to_plain(snapshot))}
        return Checkpoint(snapshot.sequence, snapshot.next_transfer, files, checkpoint.id_runs)

    def with_runs_changed(self, old: Checkpoint, change: Callable[[IdRun], IdRun]) -> Checkpoint:
        files = dict(old.files)
        for place in range(len(old.id_runs)):
            if (new := change(run := self._run(old, place))) is not run:
                files[_ids_part(place)] = self._files.write(self._monitor, to_plain(new))
        return replace(old, files=files)

    def register(self, log: LockedLog, checkpoint: Checkpoint) -> bool:
        """False if another server's tidying has taken a file before it was listed."""
        listed = replace(self._monitor, files=checkpoint.files)
        if whole := self._files.are_stored([listed]):
            log.register(checkpoint)
        return whole

    def tidy(self) -> None:
        store = self._service.store
        with store.monitors.locked(self._monitor.id):
            store.tidy("monitors", self._monitor.id)

    def snapshot(self, checkpoint: Checkpoint) -> Snapshot:
        # A copy, or the file would stay mapped, and so on disk, after the next checkpoint.
        return deepcopy(from_plain(Snapshot, self._read(checkpoint, _STATE)))

    def running(self, checkpoint: Checkpoint, setup: Setup) -> RunningMonitor:
        snapshot = self.snapshot(checkpoint)
        lanes = [lane for lane in (setup.champion, setup.challenger) if lane]
        champion, *challenger = (
            Desk(
                lane.model_id,
                Scorer(timeline_of(self._service, lane.model_id), saved.scorer),
                saved.watchlist,
                unpack(Casebook, saved.casebook),
            )
            for lane, saved in zip(lanes, snapshot.desks, strict=False)
        )
        accounts = Accounts(snapshot.accounts)
        return RunningMonitor(
            accounts, champion, next(iter(challenger), None), snapshot.next_transfer
        )

    def id_runs(self, checkpoint: Checkpoint, loaded: dict[str, IdRun]) -> dict[str, IdRun]:
        """By digest. Those in `loaded` are not read again."""
        digests: Sequence[str] = [
            checkpoint.files[_ids_part(place)] for place in range(len(checkpoint.id_runs))
        ]
        return {
            digest: loaded.get(digest) or self._run(checkpoint, place)
            for place, digest in enumerate(digests)
        }

    def _run(self, checkpoint: Checkpoint, place: int) -> IdRun:
        return from_plain(IdRun, self._read(checkpoint, _ids_part(place)))

    def _read(self, checkpoint: Checkpoint, part: str) -> object:
        return self._files.read(replace(self._monitor, files=checkpoint.files), part)


def timeline_of(service: Service, model_id: str) -> TimelineModel:
    return models.load(service, resources.get_ready(service, "models", model_id)).detector


def _ids_part(place: int) -> str:
    return f"ids-{place}"
