"""One monitor's new rows and checkpoint. It goes on taking transfers until the swap."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oddnodes.core.erasure import monitors
from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.ids import END_OF_ID, fold
from oddnodes.core.graph.index import Graph
from oddnodes.core.monitoring.case import CaseTransfer, in_time_order
from oddnodes.core.monitoring.entries import Entry, TransfersEntry
from oddnodes.core.monitoring.seen import hash_texts, hashes
from oddnodes.core.monitoring.typology import accounts_of
from oddnodes.service.context import Service
from oddnodes.service.monitoring.checkpoints import Checkpoints, Snapshot
from oddnodes.store.cases import StoredDecision
from oddnodes.store.erasures import Swap
from oddnodes.store.monitors import Checkpoint, LockedLog
from oddnodes.store.resources import Resource


class MonitorErasure:
    """`changed_history` gives the history after the erasure, or None if that left it alone."""

    def __init__(
        self,
        service: Service,
        monitor: Resource,
        stand_ins: StandIns,
        changed_history: Callable[[], Graph | None],
    ) -> None:
        self.monitor, self._store, self._stand_ins = monitor, service.store, stand_ins
        self._checkpoints, self._history = Checkpoints(service, monitor), changed_history
        self.found: set[str] = set()
        self._accounts: dict[int, str] = {}  # the erased ones, and their stand-ins
        self._account_count = self._counted_through = self._sequence = 0
        self._entries: dict[int, Entry] = {}
        self._transfer_ids: dict[int, str] = {}
        self._transfers: dict[int, CaseTransfer] = {}
        self._decisions: dict[int, StoredDecision] = {}
        self._seen_transfers: set[int] = set()
        self._seen_decisions: set[int] = set()
        self._old: Checkpoint | None = None

    def prepare(self) -> None:
        checkpoint = self._store.monitors.head(self.monitor.id).checkpoint
        if checkpoint == self._old:
            return self._catch_up()
        snapshot = self._checkpoints.snapshot(checkpoint)
        names = snapshot.accounts.names.split(END_OF_ID)[:-1]
        self._note(names, 0)
        if self._sequence <= snapshot.sequence:
            self._account_count, self._counted_through = len(names), snapshot.sequence
        self._catch_up()
        self._new, self._old = self._erased(checkpoint, snapshot), checkpoint

    def apply(self, swap: Swap) -> bool:
        """False if the monitor has a new checkpoint, or tidying has taken this one's files."""
        head = self._store.monitors.head(self.monitor.id)
        log = LockedLog(swap.transaction, self.monitor.id, head.position)
        if head.checkpoint != self._old or not self._checkpoints.register(log, self._new):
            self._old = None
            return False
        self._catch_up()
        swap.monitor(self.monitor.id, self._entries, self._transfers, self._decisions)
        if history := self._history():
            numbers = {name: n for n, name in self._accounts.items() if n < history.node_count}
            log.change_setup(replace(head.setup, stand_ins=head.setup.stand_ins | numbers))
        return True

    def _note(self, names: list[str], first: int) -> None:
        renamed = self._stand_ins.for_accounts(names)
        self.found.update(map(fold, renamed))
        self._accounts |= {n: renamed[one] for n, one in enumerate(names, first) if one in renamed}

    def _catch_up(self) -> None:
        store, monitor_id, stand_ins = self._store, self.monitor.id, self._stand_ins
        through = store.monitors.head(monitor_id).position.sequence
        for sequence, stop, old in store.monitors.entries(monitor_id, self._sequence, through):
            if sequence > self._counted_through:
                self._note(old.new_accounts, self._account_count)
                self._account_count += len(old.new_accounts)
            if (new := monitors.erased_entry(old, self._accounts.keys(), stand_ins)) != old:
                self._entries[sequence] = new
                if isinstance(new, TransfersEntry):
                    self._transfer_ids.update(enumerate(new.batch.id, stop - len(new.batch)))
            self._sequence = sequence
        for transfer in store.erasures.case_transfers(monitor_id, self._seen_transfers):
            if (erased := monitors.erased_case_transfer(transfer, stand_ins)) != transfer:
                self._transfers[transfer.number] = erased
        for number, decision in store.erasures.decisions(monitor_id, self._seen_decisions):
            if (made := self._decision(number, decision)) != decision:
                self._decisions[number] = made

    def _decision(self, number: int, decision: StoredDecision) -> StoredDecision:
        """It labels the accounts that it names."""
        case = self._store.cases.find(self.monitor.id, number) if self._accounts else None
        accounts = accounts_of(in_time_order(case.transfers)) if case else []
        erased = {place for place, one in enumerate(accounts) if one.node in self._stand_ins}
        in_text = self._stand_ins.in_own_text if erased else self._stand_ins.in_any_text
        named = [place for place in decision.accounts if place not in erased]
        return replace(decision, accounts=named, note=in_text(decision.note))

    def _erased(self, checkpoint: Checkpoint, snapshot: Snapshot) -> Checkpoint:
        accounts, erased = monitors.erased_accounts(snapshot.accounts, self._stand_ins)
        if len(erased) or accounts.customers != snapshot.accounts.customers:
            for desk in snapshot.desks:
                monitors.forget_accounts(desk.scorer.timeline, erased)
                desk.watchlist.forget_customers(erased)
            checkpoint = self._checkpoints.with_state(
                checkpoint, replace(snapshot, accounts=accounts)
            )

        # An old id's hash would tell whoever guesses the id, and the new id could not be found.
        numbers = np.array(sorted(self._transfer_ids), np.int64)
        hashed = hashes([self._transfer_ids[number] for number in numbers.tolist()])
        if (history := self._history()) and len((ids := history.transfers.ids).text):
            numbers = np.append(np.arange(len(history.transfers)), numbers)
            hashed = np.append(hash_texts(ids.text, ids.start, 0), hashed)
        if not len(numbers):
            return checkpoint
        return self._checkpoints.with_runs_changed(
            checkpoint, lambda run: monitors.with_hashes(run, numbers, hashed)
        )
