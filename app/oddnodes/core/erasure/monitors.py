"""A monitor's log, cases and state. Its accounts keep their numbers."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.erasure.stand_ins import StandIns, random_name
from oddnodes.core.graph.ids import END_OF_ID
from oddnodes.core.graph.transfers import NO_VALUE
from oddnodes.core.monitoring.accounts import SavedAccounts, customer_number
from oddnodes.core.monitoring.case import CaseTransfer, End
from oddnodes.core.monitoring.entries import (
    AccountsEntry,
    AccountUpdate,
    Batch,
    Entry,
    LabelsEntry,
    TransfersEntry,
)
from oddnodes.core.monitoring.seen import IdRun
from oddnodes.core.types import Array


def erased_entry(entry: Entry, accounts: Set[int], stand_ins: StandIns) -> Entry:
    entry = replace(entry, new_accounts=list(map(stand_ins.in_field, entry.new_accounts)))
    if isinstance(entry, TransfersEntry):
        return replace(entry, batch=_batch(entry.batch, accounts, stand_ins))
    if isinstance(entry, AccountsEntry):
        return replace(entry, updates=[_update(one, accounts, stand_ins) for one in entry.updates])
    if isinstance(entry, LabelsEntry):
        return replace(entry, labels=[one for one in entry.labels if one.account not in accounts])
    return entry


def _batch(batch: Batch, accounts: Set[int], stand_ins: StandIns) -> Batch:
    own = batch.rows_of(accounts)

    def column(texts: list) -> list:
        changes = stand_ins.in_column(texts, own)
        return [changes.get(row, text) for row, text in enumerate(texts)] if changes else texts

    attributes = {name: column(texts) for name, texts in batch.attributes.items()}
    return replace(batch, id=column(batch.id), attributes=attributes)


def _update(update: AccountUpdate, accounts: Set[int], stand_ins: StandIns) -> AccountUpdate:
    if update.account in accounts:
        return AccountUpdate(update.account, {})
    features = {
        name: stand_ins.in_any_text(value) if isinstance(value, str) else value
        for name, value in update.features.items()
    }
    customer, segment = (t and stand_ins.in_any_text(t) for t in (update.customer, update.segment))
    return AccountUpdate(update.account, features, customer, segment)


def erased_case_transfer(transfer: CaseTransfer, stand_ins: StandIns) -> CaseTransfer:
    def end(old: End | None) -> End | None:
        if old and old.node in stand_ins:
            return replace(old, node=stand_ins.in_field(old.node), customer=None)
        return old and replace(old, customer=old.customer and stand_ins.in_any_text(old.customer))

    is_own = any(old.node in stand_ins for old in transfer.ends)
    in_text = stand_ins.in_own_text if is_own else stand_ins.in_any_text
    return replace(
        transfer,
        id=in_text(transfer.id),
        source=end(transfer.source),
        target=end(transfer.target),
        attributes={name: in_text(text) for name, text in transfer.attributes.items()},
    )


def erased_accounts(saved: SavedAccounts, stand_ins: StandIns) -> tuple[SavedAccounts, Array]:
    """And the numbers of the erased ones."""
    names, customers = (text.split(END_OF_ID)[:-1] for text in (saved.names, saved.customers))
    renamed = stand_ins.for_accounts(names)
    erased = np.flatnonzero([name in renamed for name in names])
    party = np.array(saved.party)
    party[erased] = erased
    for number, name in stand_ins.in_column(customers).items():
        customers[number] = name
    if len(erased):
        in_use = set(map(customer_number, np.unique(party[party < NO_VALUE]).tolist()))
        customers = [name if n in in_use else random_name() for n, name in enumerate(customers)]
    return replace(
        saved,
        names=END_OF_ID.join([*(renamed.get(name, name) for name in names), ""]),
        customers=END_OF_ID.join([*customers, ""]),
        party=party,
    ), erased


def forget_accounts(state: State, accounts: Array) -> None:
    """Their features and labels, in place. What their transfers did stays."""
    rows = accounts[accounts + 1 < len(state.accounts)] + 1
    state.features[rows] = np.nan
    for field in ("customer", "segment", "illicit"):
        state.accounts[field][rows] = 0
    news = state.pending
    state.pending = news[~(news["is_label"] & np.isin(news["source"], accounts))]


def with_hashes(run: IdRun, numbers: Array, hashes: Array) -> IdRun:
    """The run in which those transfers have these hashes. `numbers` rise."""
    rows = np.flatnonzero(np.isin(run.numbers, numbers))
    new = np.array(run.hashes)
    new[rows] = hashes[np.searchsorted(numbers, run.numbers[rows])]
    return run if np.array_equal(new, run.hashes) else IdRun.merged([IdRun(new, run.numbers)])
