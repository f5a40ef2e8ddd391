"""An edge file's rows as the next transfers of a graph."""

from dataclasses import replace
from hashlib import sha256
from itertools import product

import numpy as np
import polars as pl

from oddnodes.core.graph.parts import Header, Parts, SentFile
from oddnodes.core.graph.tables import given_ids
from oddnodes.core.graph.transfers import MADE_ID_PREFIX, TransferIds, Transfers
from oddnodes.core.partitions.stretches import count_where, stretches
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Nodes
from oddnodes.ingest.edges import Edges
from oddnodes.ingest.graph.repeats import find_repeats
from oddnodes.ingest.graph.rules import rates_of, sole_currency
from oddnodes.ingest.report import EdgesRead
from oddnodes.ingest.source import Source, quoted

_TIMES = {None: "no times", "seconds": "dates", "steps": "step numbers for times"}
# These choose among a file's rows, so one file may rightly be sent once for each choice.
_ROW_CHOICES = {"edges_sheet", "where"}


def new_transfers(
    source: Source,
    base: Parts,
    edges: Edges,
    places: Nodes,
    digests: list[str],
    workspace: Workspace,
) -> tuple[Transfers, Header, EdgesRead]:
    """The transfers that the base lacks, and its header once they are added."""
    columns = (edges.amount, edges.time, edges.count)
    amount, time, count = (np.empty(0) if column is None else column for column in columns)
    flag = np.empty(0, np.int8) if edges.flags is None else edges.flags
    transfers = Transfers(edges.source, edges.target, amount, time, count, flag, edges.attributes)
    transfers, read = transfers.renumbered(places, workspace), edges.read
    if not len(transfers):
        return transfers, base.header, read
    if base.transfers:
        _check_fit(source, base.header, transfers, edges)

    has_made_ids = True
    if (ids := edges.ids) and len(ids.text):
        with_ids = replace(transfers, ids=ids)
        repeats = find_repeats(source, base, with_ids, edges, workspace)
        read = replace(read, repeated_transfers=len(repeats.rows))
        if repeats.has_legs:
            read = _without_id_column(read)
        else:
            first, stop = ids.start[:-1], ids.start[1:]
            has_made_ids = count_where(len(first), lambda rows: first[rows] == stop[rows]) > 0
            transfers = with_ids
        if len(repeats.rows):
            is_new = workspace.ones(len(transfers), bool)
            is_new[repeats.rows] = False
            transfers = transfers.select(is_new, workspace)
            transfers = replace(transfers, ids=TransferIds(transfers.ids.text, transfers.ids.start))

    header = base.header
    if edges.ids is not None and len(transfers):
        header = replace(header, last_serial=max(header.last_serial, _highest_serial(edges.ids)))
    choices = edges.mapping.model_dump_json(include=_ROW_CHOICES, exclude_none=True)
    sent = [
        SentFile(digest, header.last_serial + 1, len(transfers), has_made_ids)
        for digest in sorted(sha256((each + choices).encode()).hexdigest() for each in digests)
    ]
    _refuse_second_sending(source, header, sent)
    source.check_rows(header.totals.transfers + len(transfers))
    header = replace(
        header,
        time_unit=edges.time_unit,
        has_amounts=header.has_amounts or (not base.transfers and len(amount) > 0),
        netted=header.netted or edges.mapping.negatives == "net",
        currency=header.currency or _sole_currency(edges),
        sent_files=(*header.sent_files, *sent) if len(transfers) else header.sent_files,
    )
    return transfers, header, read


def _highest_serial(ids: TransferIds) -> int:
    """Ids are made past those that a file brings in the same form, as a download does."""
    highest = 0
    for rows in stretches(len(ids.start) - 1):
        texts = given_ids(ids, rows)
        like_made = texts.filter(texts.str.starts_with(MADE_ID_PREFIX))
        serials = like_made.str.extract(f"^{MADE_ID_PREFIX}([0-9]{{1,17}})$").drop_nulls()
        highest = int(serials.cast(pl.Int64).to_numpy().max(initial=highest))
    return highest


def _without_id_column(read: EdgesRead) -> EdgesRead:
    columns = dict(read.columns)
    ignored = [*read.ignored_columns, columns.pop("transfer_id")]
    return replace(read, transfer_id_ignored=True, columns=columns, ignored_columns=ignored)


def _refuse_second_sending(source: Source, header: Header, sent: list[SentFile]) -> None:
    for file, earlier in product(sent, header.sent_files):
        is_same = file.digest.startswith(earlier.digest)  # a monitor keeps only the start
        if is_same and (earlier.has_made_ids or file.has_made_ids):
            which = "this file" if len(sent) == 1 else "one of these files"
            raise source.error(
                f"the base graph already holds {which}, and its transfers would count twice. "
                "Where every row has a `transfer_id`, files may overlap or be sent again."
            )


def _check_fit(source: Source, base: Header, transfers: Transfers, edges: Edges) -> None:
    if edges.time_unit != base.time_unit:
        way_out = "a matching column" if base.time_unit else "none"
        raise source.error(
            f"the file has {_TIMES[edges.time_unit]}, but the base graph has "
            f"{_TIMES[base.time_unit]}. Set `time` to {way_out}."
        )
    if base.totals.weighted and edges.amount is None:
        raise source.error("the base graph has amounts, but the file has none. Set `weight`.")
    if not base.has_amounts and transfers.has_weights():
        raise source.error(
            "the file has amounts, but the base graph has none. Set `weight` to none."
        )
    if base.currency is None:
        return
    currency, rate = _sole_currency(edges), rates_of(edges.mapping).get(base.currency, 1)
    if currency not in (None, base.currency) or rate != 1:
        raise source.error(
            f"the base graph's amounts are in {quoted(base.currency)}, and these would not be. Set "
            f"`rates` to a JSON map from each currency to its worth in {quoted(base.currency)}."
        )


def _sole_currency(edges: Edges) -> str | None:
    return sole_currency(edges.mapping, edges.read.columns, edges.read.currencies)
