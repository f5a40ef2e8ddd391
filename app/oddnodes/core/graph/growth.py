"""New parts from old ones: with more said, or cut to a span of time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oddnodes.core.graph.accounts import AccountRows, listed_accounts
from oddnodes.core.graph.collecting import join_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.graph.labels import UNLABELLED, LabelLog, label_ends
from oddnodes.core.graph.parts import Header, Parts, TransferPart
from oddnodes.core.graph.spans import cut_transfers, flag_delay
from oddnodes.core.graph.totals import totals_in_partitions, totals_of, totals_with
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Array, Floats


@dataclass(frozen=True, eq=False)
class Addition:
    """What one upload says, in the account numbers of its base."""

    header: Header
    ids: NodeIds  # of the accounts that the base lacks
    transfers: Transfers | None = None
    accounts: AccountRows | None = None
    labels: LabelLog | None = None


class LateFlag(NamedTuple):
    value: int
    known_at: float


def extend(base: Parts, new: Addition, workspace: Workspace = HERE) -> Parts:
    """All of the base's parts, as they are, and then the new ones."""
    parts = replace(base, header=new.header)
    if len(new.ids):
        parts = replace(parts, ids=(*base.ids, new.ids), index=None)
    if new.accounts:
        parts = replace(parts, accounts=(*base.accounts, new.accounts))
    if new.transfers:
        parts = _with_transfers(parts, base, new.transfers, workspace)
        parts = _with_flag_labels(parts, new.transfers)
    return replace(parts, labels=(*parts.labels, new.labels)) if new.labels else parts


def with_flags(parts: Parts, flags: dict[str, LateFlag]) -> Parts:
    """New flags by transfer id. Only the parts that hold those transfers are replaced."""
    if not flags:
        return parts
    loaded = [part.load() for part in parts.transfers]
    numbers = join_transfers(loaded).find(list(flags))
    values, known_at = np.array(list(flags.values())).T
    changed, first = list(parts.transfers), 0
    for place, old in enumerate(loaded):
        if (is_here := (numbers >= first) & (numbers < first + len(old))).any():
            new = _flagged(old, numbers[is_here] - first, values[is_here], known_at[is_here])
            changed[place] = TransferPart.of(new)
        first += len(old)
    header = replace(parts.header, has_flags=True)
    return replace(parts, header=header, transfers=tuple(changed), index=None)


def _flagged(old: Transfers, rows: Array, values: Array, known_at: Floats) -> Transfers:
    """A flag that is only repeated keeps its date, and none is known before its transfer."""
    flag = old.flag.copy() if len(old.flag) else np.full(len(old), UNLABELLED, np.int8)
    flag_time = old.flag_time.copy() if len(old.flag_time) else np.full(len(old), np.nan)
    dates = np.fmax(known_at, old.time[rows])
    flag_time[rows] = np.where(flag[rows] == values, flag_time[rows], dates)
    flag[rows] = values
    return replace(old, flag=flag, flag_time=flag_time)


def cut_parts(
    parts: Parts, since: float | None, until: float | None, workspace: Workspace = HERE
) -> Parts:
    """`spans.cut` as one new part, less the accounts of which nothing is left."""
    header, nodes = parts.header, parts.node_count
    delay = flag_delay(header.label_delay, header.time_unit)
    transfers, log = cut_transfers(
        parts.all_transfers(workspace), parts.label_log(), nodes, since, until, delay, workspace
    )
    stays = np.append(listed_accounts(parts.accounts, nodes), False)  # the last takes NO_NODE
    for piece in transfers.pieces():
        stays[piece.source] = stays[piece.target] = True
    # A suspect may come back, so its label is kept. An idle account's clean flags say nothing.
    stays[log.node[(log.value == 1) | ((log.value == 0) & ~log.from_flags)]] = True
    stays, (ids, places) = stays[:-1], parts.sorted_ids
    stays_sorted = np.zeros(nodes, bool)
    stays_sorted[places] = stays
    places = (np.cumsum(stays_sorted, dtype=np.int32) - 1)[places]
    log, serials = log.select(stays[log.node]), transfers.ids.serial
    sent_files = tuple(
        sent
        for sent in header.sent_files
        if np.ptp(serials.searchsorted([sent.first_serial, sent.first_serial + sent.rows]))
    )
    transfers = transfers.renumbered(places, workspace)
    span = Parts(
        replace(header, sent_files=sent_files),
        (select_ids(ids, stays_sorted),),
        (TransferPart.of(transfers),),
        tuple(replace(part, node=places[part.node]) for part in parts.accounts),
        (replace(log, node=places[log.node]),),
    )
    return _with_totals(span, transfers, workspace)


def _with_totals(parts: Parts, transfers: Transfers, workspace: Workspace) -> Parts:
    """`transfers` are all that it has. In memory their index is built too, as it is then cheap."""
    header = parts.header
    if workspace.is_split(len(transfers)):
        totals = totals_in_partitions(transfers, header.directed, header.netted, workspace)
        return replace(parts, header=replace(header, totals=totals))
    index = parts.build_index()
    totals = totals_of(index.transfers, header.directed, header.netted, index)
    return replace(parts, header=replace(header, totals=totals), index=lambda: index)


def _with_transfers(parts: Parts, base: Parts, transfers: Transfers, workspace: Workspace) -> Parts:
    header = parts.header
    last_serial = header.last_serial + len(transfers)
    if header.last_serial > header.totals.transfers:
        serial = workspace.numbers(header.last_serial + 1, last_serial + 1, np.int64)
        transfers = replace(transfers, ids=replace(transfers.ids, serial=serial))
    header = replace(header, last_serial=last_serial)
    parts = replace(parts, transfers=(*base.transfers, TransferPart.of(transfers)), index=None)
    if not base.transfers:
        return _with_totals(replace(parts, header=header), transfers, workspace)
    totals = totals_with(base, transfers, header.netted, workspace)
    return replace(parts, header=replace(header, totals=totals))


def _with_flag_labels(parts: Parts, transfers: Transfers) -> Parts:
    """A flag makes an account illicit, whatever it was; a clean transfer clears nobody."""
    if not len(transfers.flag):
        return parts
    old = parts.label_log().values(parts.node_count)
    new = label_ends(transfers, np.array(True), parts.node_count)
    new[(old == 1) | ((old != UNLABELLED) & (new != 1))] = UNLABELLED
    log = LabelLog.of_flags(new)
    labels = (*parts.labels, log) if len(log) else parts.labels
    return replace(parts, header=replace(parts.header, has_flags=True), labels=labels)
