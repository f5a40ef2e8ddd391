"""Transfers, labels and features with accounts by name: what a monitor takes in and gives back."""

from collections import abc, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from oddnodes.core.graph.accounts import AccountRows, feature_names
from oddnodes.core.graph.growth import Addition, LateFlag, extend, with_flags
from oddnodes.core.graph.labels import UNLABELLED, LabelLog
from oddnodes.core.graph.parts import Parts, SentFile
from oddnodes.core.graph.tables import as_transfer_ids
from oddnodes.core.graph.transfers import NO_NODE, Category, Transfers
from oddnodes.core.types import Floats, Nodes
from oddnodes.ingest.numbering import Numbered, Numbering
from oddnodes.ingest.source import Source

FeatureValue = float | str | None

_DIGEST_IN_MADE_ID = r"^file-([0-9a-f]{16})-[0-9]+$"


@dataclass(frozen=True)
class NamedTransfers:
    """None is a blank. The columns after `target` may be empty."""

    id: list[str | None] = field(default_factory=list)
    source: list[str | None] = field(default_factory=list)
    target: list[str | None] = field(default_factory=list)
    weight: list[float | None] = field(default_factory=list)
    time: list[float | None] = field(default_factory=list)
    count: list[float] = field(default_factory=list)
    flag: list[int | None] = field(default_factory=list)
    attributes: dict[str, list[str | None]] = field(default_factory=dict)


@dataclass(frozen=True)
class NamedLabel:
    account: str
    value: int  # 1, 0 or UNLABELLED
    known_at: float | None


@dataclass(frozen=True)
class NamedAccount:
    """What is left out stays as it was. A category's value is text, and any other a number."""

    account: str
    features: dict[str, FeatureValue]
    customer: str | None = None
    segment: str | None = None


@dataclass(frozen=True)
class Named:
    """Of two entries for one account, the later holds."""

    transfers: NamedTransfers = field(default_factory=NamedTransfers)
    labels: list[NamedLabel] = field(default_factory=list)
    accounts: list[NamedAccount] = field(default_factory=list)
    late_flags: dict[str, LateFlag] = field(default_factory=dict)  # by id; they label no account


def made_id(digest: str | None, row: int) -> str:
    """For a row that came without an id. It names the file, which thus counts once."""
    return f"file-{digest:.16}-{row}"


def by_name(base: Parts, addition: Addition) -> Named:
    ids, places = base.sorted_ids
    every = pl.concat([pl.Series(each.tolist(), dtype=pl.String) for each in (ids, addition.ids)])
    places = np.append(places, np.arange(len(ids), len(every)))

    def names(nodes: Nodes) -> list[str]:
        return every.gather(places[nodes]).to_list()

    def ends(nodes: Nodes) -> list[str | None]:
        return [None if n == NO_NODE else name for n, name in zip(nodes, names(nodes), strict=True)]

    named = Named()
    if sent := addition.transfers:
        rows = range(len(sent))
        has_id = np.diff(sent.ids.start) > 0 if len(sent.ids.start) else np.zeros(len(sent), bool)
        transfers = NamedTransfers(
            [sent.ids[row] if has_id[row] else None for row in rows],
            ends(sent.source),
            ends(sent.target),
            _cells(sent.amount),
            _cells(sent.time),
            sent.count.tolist(),
            [None if flag == UNLABELLED else flag for flag in sent.flag.tolist()],
            {each.name: [each[row] for row in rows] for each in sent.attributes},
        )
        named = replace(named, transfers=transfers)
    if log := addition.labels:
        labels = map(NamedLabel, names(log.node), log.value.tolist(), _cells(log.time))
        named = replace(named, labels=list(labels))
    if part := addition.accounts:
        accounts = [_account(part, row, name) for row, name in enumerate(names(part.node))]
        named = replace(named, accounts=accounts)
    return named


def with_named(base: Parts, named: Named, source: Source) -> Parts:
    """The base's parts, and then these. `source` gives the limits, and a name for errors."""
    sent, numbering = named.transfers, Numbering(base)
    ids = pl.Series(sent.id, dtype=pl.String)

    def number(names: abc.Sequence[str | None]) -> Nodes:
        cells, numbers = pl.Series(names, dtype=pl.String), np.full(len(names), NO_NODE, np.int32)
        numbers[cells.is_not_null().to_numpy()] = numbering.add(source, cells.drop_nulls())
        return numbers

    transfers = Transfers(
        number(sent.source),
        number(sent.target),
        np.array(sent.weight if base.header.has_amounts else [], float),
        np.array(sent.time if base.header.time_unit else [], float),
        np.array(sent.count, float),
        np.array([UNLABELLED if flag is None else flag for flag in sent.flag], np.int8),
        tuple(Category.of(name, cells) for name, cells in sent.attributes.items()),
        as_transfer_ids(ids),
    )
    labelled = number([label.account for label in named.labels])
    described = number([account.account for account in named.accounts])
    numbered = numbering.finish(transfers.source, transfers.target)
    log = LabelLog(
        numbered.places[labelled],
        np.array([label.value for label in named.labels], np.int8),
        np.array([label.known_at for label in named.labels], float),
        np.zeros(len(labelled), bool),
    )
    transfers = transfers.renumbered(numbered.places)
    files = _files_named_in(ids, base.header.last_serial + 1)
    header = replace(base.header, sent_files=(*base.header.sent_files, *files))
    parts = extend(base, Addition(header, numbered.new, transfers, labels=log))
    accounts = _account_parts(base, numbered, described, named.accounts)
    return with_flags(replace(parts, accounts=(*parts.accounts, *accounts)), named.late_flags)


def _files_named_in(ids: pl.Series, first_serial: int) -> list[SentFile]:
    """Each spans from its first row to its last, though others may have come in between."""
    rows = pl.DataFrame({"digest": ids.str.extract(_DIGEST_IN_MADE_ID)}).with_row_index("row")
    by_file = rows.drop_nulls().group_by("digest", maintain_order=True)
    return [
        SentFile(digest, first_serial + first, last - first + 1, has_made_ids=True)
        for digest, first, last in by_file.agg(first=pl.min("row"), last=pl.max("row")).iter_rows()
    ]


def _cells(values: Floats) -> list[float | None]:
    return pl.Series(values, nan_to_null=True).to_list()


def _account(part: AccountRows, row: int, name: str) -> NamedAccount:
    features: dict[str, FeatureValue] = {}
    for column, value in zip(part.names, part.values[row].tolist(), strict=True):
        texts = part.categories.get(column)
        features[column] = None if np.isnan(value) else texts[int(value)] if texts else value
    customer, segment = (each[row] if each else None for each in (part.customer, part.segment))
    return NamedAccount(name, features, customer, segment)


def _account_parts(
    base: Parts, numbered: Numbered, numbers: Nodes, updates: list[NamedAccount]
) -> abc.Iterator[AccountRows]:
    """One part for each set of columns that some accounts were given."""
    latest: dict[int, NamedAccount] = {}
    for node, new in zip(numbered.places[numbers].tolist(), updates, strict=True):
        old = latest.get(node, new)
        customer, segment = new.customer or old.customer, new.segment or old.segment
        latest[node] = NamedAccount(new.account, old.features | new.features, customer, segment)
    known = feature_names(base.accounts)
    texts = {name for part in base.accounts for name in part.categories}
    groups = defaultdict(list)
    for node, each in latest.items():
        given = tuple(name for name in known if name in each.features)
        groups[given, each.customer is not None, each.segment is not None].append(node)
    for (given, has_customer, has_segment), nodes in groups.items():
        rows, values = [latest[node] for node in nodes], np.empty((len(nodes), len(given)))
        categories = {}
        for place, name in enumerate(given):
            cells = [row.features[name] for row in rows]
            if name in texts:
                column = Category.of(name, [None if cell is None else str(cell) for cell in cells])
                categories[name], values[:, place] = column.values, column.as_feature()
            else:
                values[:, place] = np.array(cells, float)
        yield AccountRows(
            np.array(nodes, np.int32),
            list(given),
            values,
            categories,
            customer=Category.of("customer", [r.customer for r in rows]) if has_customer else None,
            segment=Category.of("segment", [r.segment for r in rows]) if has_segment else None,
        )
