"""A day's files for a monitor, read as its history's were."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from oddnodes.core.graph.labels import UNLABELLED
from oddnodes.core.monitoring.entries import chosen
from oddnodes.core.types import Progress
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.graph.report import FilesRead
from oddnodes.ingest.mapping import Mapping
from oddnodes.service import bases, graphs, resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Outcome, Service
from oddnodes.service.kinds import new_id
from oddnodes.service.monitoring import updates
from oddnodes.service.monitoring.specs import AccountSpec, LabelSpec
from oddnodes.service.specs import GraphSpec
from oddnodes.store import audit
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    from oddnodes.service.monitoring.intake import Incoming
    from oddnodes.service.monitoring.replica import Replica

Row = TypeVar("Row")

_ROWS_AT_ONCE = 2000
_MOST_UNKNOWN_NAMED = 100
_ROLES = {"labels": Role.ANALYST, "features": Role.ADMIN}
# These hold for a whole graph, so a day cannot change them.
_OF_THE_HISTORY = ("base", "since", "until", "external", "label_delay")


@dataclass(frozen=True)
class FeedRequest:
    monitor_id: str
    files: dict[str, str]
    mapping: dict[str, object]
    may_flag: bool = True


@dataclass(frozen=True)
class FeedSummary:
    transfers: int
    repeated: int
    alerts: int
    accounts: int
    labels: int
    unknown_accounts: list[str]
    read: FilesRead


@use_case(Role.SCORE, audited=False)
def check_room(call: Call, monitor_id: str) -> None:
    """Refuse an upload before its body is read."""
    resources.get_ready(call.service, "monitors", monitor_id)
    resources.check_room_in_queue(call.service)


@contextmanager
def receiving(service: Service) -> Iterator[graphs.Delivery]:
    feed_id = new_id("feeds")
    with service.store.incoming.receiving(feed_id) as folder:
        yield graphs.Delivery(feed_id, folder)


@use_case(Role.SCORE)
def create(
    call: Call, monitor_id: str, part: str, spec: GraphSpec, delivery: graphs.Delivery
) -> Resource:
    """`part` is the file that the route is for. The others may come with it."""
    if part not in delivery.file_names:
        raise InvalidInputError(f"{part}: send a file, as in `curl -F {part}=@{part}.csv`.")
    for sent in delivery.file_names:
        call.caller.require(_ROLES.get(sent, Role.SCORE))
    if fixed := [name for name in _OF_THE_HISTORY if name in spec.model_fields_set]:
        raise InvalidInputError(f"{fixed[0]}: a monitor takes this from its history. Leave it out.")
    mapping = spec.model_dump(mode="json", exclude_unset=True)
    request = FeedRequest(monitor_id, delivery.file_names, mapping, call.caller.sees_labels)

    def plan() -> resources.Plan:
        return resources.Plan(request, [resources.get_ready(call.service, "monitors", monitor_id)])

    # A file that is sent again counts once, so a retry needs no Idempotency-Key.
    return resources.create(call, "feeds", request, plan, delivery.graph_id)


def run(service: Service, feed: Resource, task: int, progress: Progress) -> Outcome:
    """The whole file is checked before any of it is kept. Run again, it skips what it had kept."""
    from oddnodes.service.monitoring import intake
    from oddnodes.service.monitoring.replica import replica_of

    request = FeedRequest(**feed.request)
    replica = replica_of(service, request.monitor_id)
    history = bases.base_resource(service, replica.setup.graph_id)
    with graphs.delivered(service, feed.id, request.files, Mapping(**request.mapping)) as upload:
        upload = replace(upload, may_flag=request.may_flag)
        day = bases.read_day(
            service, history, upload, lambda done, stage: progress(done / 5, stage)
        )
    edges, rows = day.read.get("edges"), day.rows
    if edges and edges.transfer_id_ignored and replica.setup.has_own_ids:
        raise InvalidInputError(
            "edges: one transfer id stands for different transfers. Correct the file, or set"
            " `transfer_id` to another column."
        )
    for chunk in _in_time_order(day):
        progress(0.2, "checking transfers")
        intake.sort_out(replica, chunk)

    def entry(action: str, taken: object) -> audit.Entry:
        detail = {"feed_id": feed.id, "taken": taken}
        return audit.Entry(feed.created_by, action, request.monitor_id, detail)

    labels = [
        LabelSpec.model_construct(node=one.account, label=1 if one.value else 0, time=one.known_at)
        for one in rows.labels
        if one.value != UNLABELLED
    ]
    accounts = [
        AccountSpec.model_construct(
            node=one.account, features=one.features, customer=one.customer, segment=one.segment
        )
        for one in rows.accounts
    ]
    updates.check(replica, accounts, labels)
    unknown = _unknown_accounts(replica, day, labels)

    def record_labels(wanted: list[LabelSpec]) -> None:
        for some in _in_chunks(wanted):
            with _in_turn():
                updates.record_labels(replica, some, [], entry("labels", len(some)))

    record_labels([one for one in labels if one.time is not None])
    for some in _in_chunks(accounts):
        progress(0.25, "updating accounts")
        with _in_turn():
            updates.record_accounts(replica, some, entry("accounts", len(some)))
    done = new = alerts = 0
    for chunk in _in_time_order(day):
        progress(0.25 + 0.75 * done / len(rows.transfers.id), "scoring transfers")
        with _in_turn():
            receipt = intake.take(replica, chunk, lambda detail: entry("score", detail))
        done, new = done + len(chunk.id), new + len(receipt.new_rows)
        alerts += len(receipt.cases.keys() & receipt.new_rows)
    # These take the clock's time, and may be about the transfers that they came with.
    record_labels([one for one in labels if one.time is None])
    replica.finish_saving()
    done += edges.repeated_transfers if edges else 0
    summary = FeedSummary(
        done, done - new, alerts, len(rows.accounts), len(labels), unknown, day.read
    )
    return Outcome(summary, {})


def _unknown_accounts(replica: "Replica", day: bases.Day, labels: list[LabelSpec]) -> list[str]:
    """The labelled accounts that neither the monitor nor the day's other files have."""
    sent = day.rows.transfers
    brought = {*sent.source, *sent.target, *(one.account for one in day.rows.accounts)}
    others = [one.node for one in labels if one.node not in brought]
    _, unknown = replica.running.accounts.numbers(others)
    return unknown[:_MOST_UNKNOWN_NAMED]


@contextmanager
def _in_turn() -> Iterator[None]:
    """Others wait for the same lock, so a pause follows."""
    started = time.monotonic()
    yield
    time.sleep((time.monotonic() - started) / 10)


def _in_chunks(rows: list[Row]) -> Iterator[list[Row]]:
    return (rows[first : first + _ROWS_AT_ONCE] for first in range(0, len(rows), _ROWS_AT_ONCE))


def _in_time_order(day: bases.Day) -> Iterator["Incoming"]:
    """Exports often have the newest first."""
    from oddnodes.ingest.graph.named import made_id
    from oddnodes.service.monitoring.intake import Incoming

    sent = day.rows.transfers
    ids = [own or made_id(day.digest, row) for row, own in enumerate(sent.id, 1)]
    weight = sent.weight or [None] * len(ids)
    columns = (ids, sent.source, sent.target, weight, sent.time, sent.count, sent.flag)
    order = np.argsort(np.array(sent.time, float), kind="stable").tolist()
    for rows in _in_chunks(order):
        attributes = {name: chosen(texts, rows) for name, texts in sent.attributes.items()}
        yield Incoming(*(chosen(column, rows) for column in columns), attributes)  # type: ignore[call-arg, arg-type]
