"""Transfers that a monitor already has, in its history or its log."""

from collections.abc import Iterator
from dataclasses import replace
from math import isclose
from typing import NamedTuple

from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import MADE_ID_PREFIX, NO_NODE
from oddnodes.core.monitoring.entries import Content, Topics, TransfersEntry
from oddnodes.core.monitoring.history import content_of
from oddnodes.service import graphs
from oddnodes.service.monitoring.replica import Replica


class StoredTransfer(NamedTuple):
    number: int
    id: str
    content: Content
    score: float
    case: int | None  # on arrival
    topics: Topics


def prepare(replica: Replica, ids: list[str]) -> None:
    """Load the history if these ids will need it, which is best done before the log is locked."""
    if any(number < replica.setup.history_transfers for _, number in replica.candidates(ids)):
        _history(replica)


def by_id(replica: Replica, ids: list[str]) -> dict[int, StoredTransfer]:
    """For each place in `ids` whose id is known."""
    candidates = replica.candidates(ids)
    if MADE_ID_PREFIX in "".join(ids):  # which the history has, but does not spell out
        rows = [row for row, one in enumerate(ids) if one.startswith(MADE_ID_PREFIX)]
        if rows:
            numbers = _history(replica).transfers.find([ids[row] for row in rows])
            candidates += [(row, int(n)) for row, n in zip(rows, numbers, strict=True) if n >= 0]
    found = {one.number: one for one in by_number(replica, {number for _, number in candidates})}
    return {row: found[number] for row, number in candidates if found[number].id == ids[row]}


def by_number(replica: Replica, numbers: set[int]) -> Iterator[StoredTransfer]:
    logged = None
    for number in sorted(numbers):
        if number < replica.setup.history_transfers:
            yield _from_history(replica, number)
            continue
        if logged is None or number >= logged.next_transfer:
            logged = replica.service.store.monitors.holding(replica.id, number)
        assert logged and isinstance(logged.entry, TransfersEntry)
        yield from_entry(logged.entry, logged.next_transfer, number)


def in_range(replica: Replica, first: int, stop: int, through: int) -> Iterator[StoredTransfer]:
    """Of the log up to the entry `through`."""
    logs = replica.service.store.monitors
    for _, next_transfer, entry in logs.since(replica.id, first, through):
        if isinstance(entry, TransfersEntry):
            for number in range(
                max(first, next_transfer - len(entry.batch)), min(stop, next_transfer)
            ):
                yield from_entry(entry, next_transfer, number)
        if next_transfer >= stop:
            return


def from_entry(entry: TransfersEntry, stop: int, number: int) -> StoredTransfer:
    batch, answers, row = entry.batch, entry.answers, number - stop + len(entry.batch)
    return StoredTransfer(
        number,
        batch.id[row],
        batch.content(row),
        answers.score[row],
        answers.case.get(row),
        answers.topics[row] if answers.topics else [],
    )


def difference(first: Content, second: Content) -> str | None:
    """The first field in which two transfers differ. One that lacks an attribute agrees."""
    for name in ("source", "target"):
        if getattr(first, name) != getattr(second, name):
            return name
    for name, leeway in (("weight", 0), ("time", 1e-5)):
        one, other = getattr(first, name), getattr(second, name)
        if one != other and (
            None in (one, other) or not isclose(one, other, rel_tol=1e-15, abs_tol=leeway)
        ):
            return name
    for name, text in first.attributes.items():
        if second.attributes.get(name, text) != text:
            return name
    return "flag" if {first.flag, second.flag} == {0, 1} else None


def _history(replica: Replica) -> Graph:
    return graphs.load(replica.service, replica.setup.graph_id)


def _from_history(replica: Replica, number: int) -> StoredTransfer:
    graph = _history(replica)
    content = content_of(graph.transfers, number)
    names = [None if end == NO_NODE else graph.ids[end] for end in (content.source, content.target)]
    (source, target), _ = replica.running.accounts.numbers(names)
    content = replace(content, source=source, target=target)
    score = float(replica.checkpoints.history_scores()[number])
    return StoredTransfer(number, graph.transfers.ids[number], content, score, None, [])
