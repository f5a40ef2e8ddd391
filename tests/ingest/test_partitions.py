"""Reading a file in partitions changes neither its graph, its report nor its errors."""

import io
import pickle
from dataclasses import replace

import cloudpickle
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest

from oddnodes.core.graph import totals
from oddnodes.core.graph.parts import Parts
from oddnodes.core.partitions import stretches
from oddnodes.core.partitions.on_disk import OnDisk
from oddnodes.core.partitions.workspace import HERE
from oddnodes.errors import InvalidInputError, LimitError
from oddnodes.ingest.graph import repeats
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.request import UploadRequest
from oddnodes.ingest.source import Upload
from oddnodes.ingest.upload import read_parts
from oddnodes.settings import Limits
from oddnodes.store.plain import to_plain

ROWS = 3000  # more than the sample, which settles most things before any partition is cut
LATE = pl.int_range(ROWS) == ROWS - 300


def ledger():
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "transfer_id": [f"t{number}" for number in range(ROWS)],
            "source": [f"A{number}" for number in random.integers(40, size=ROWS)],
            "target": [f"A{n}" if n else None for n in random.integers(40, size=ROWS)],
            "amount": random.integers(1, 900, ROWS),
            "date": pl.from_epoch(pl.Series(19_800 + random.integers(60, size=ROWS)), "d"),
            "type": random.choice(["card", "cash", "wire"], ROWS),
            "is_laundering": (random.random(ROWS) < 0.02).astype(int),
        }
    )


def late(column, value):
    changed = pl.when(LATE).then(pl.lit(value)).otherwise(pl.col(column).cast(str))
    return ledger().with_columns(changed.alias(column))


def in_row_groups(table):
    table.write_parquet(file := io.BytesIO(), row_group_size=450)
    return file.getvalue()


def by_pyarrow(table):
    """With an empty row group, an index of pages and a nested column."""
    arrow = table.with_columns(legs=pl.concat_list("amount")).to_arrow()
    with pq.ParquetWriter(file := io.BytesIO(), arrow.schema, write_page_index=True) as writer:
        for part in (arrow[:700], arrow[:0], arrow[700:]):
            writer.write_table(part, row_group_size=1500)
    return file.getvalue()


def with_an_early_reversal():
    """It is the only credit of the sample, and must not set the sign of the others."""
    row = pl.int_range(ROWS)
    side = pl.when((row == 5) | (row > 2500)).then(pl.lit("CR")).otherwise(pl.lit("DR"))
    amount = pl.when(row == 5).then(-pl.col("amount")).otherwise("amount")
    return (
        ledger()
        .rename({"source": "account", "target": "counterparty"})
        .with_columns(direction=side, amount=amount)
    )


def statements():
    debits = ledger().rename({"source": "account", "target": "counterparty"})
    swapped = debits[::3].drop_nulls().with_columns(account="counterparty", counterparty="account")
    both = [debits.with_columns(-pl.col("amount")), swapped]
    return pl.concat(both).sort("account", maintain_order=True)


def dates_as(form):
    return ledger().with_columns(pl.col("date").dt.to_string(form))


UPLOADS = {
    "text": ([[ledger()]], {}),
    "parquet, in parts": ([[in_row_groups(ledger()[:2500]), ledger()[2500:]]], {}),
    "parquet of another writer": ([[by_pyarrow(ledger())]], {}),
    "an early reversal": ([[in_row_groups(with_an_early_reversal())]], {"negatives": "net"}),
    "json lines": ([[ledger().write_ndjson().encode()]], {}),
    "a late decimal comma": ([[late("amount", "12,50")]], {}),
    "a late failure": (
        [[ledger().with_columns(status=pl.when(LATE).then(pl.lit("failed")).otherwise(None))]],
        {},
    ),
    "a late spoilt id": ([[late("transfer_id", "1.2E+17")]], {}),
    "two spellings": ([[late("source", "Zo\xeb").with_columns(target=pl.lit("Zoe\u0308"))]], {}),
    "dates as digits": ([[dates_as("%Y%m%d")]], {}),
    "day first": ([[dates_as("%d/%m/%Y")]], {}),
    "statements": ([[statements()]], {"direction": "sign"}),
    "refunds": ([[late("amount", "-9000")], [ledger().drop("transfer_id")]], {"negatives": "net"}),
    "overlapping days": ([[ledger()[:2000].drop("type")], [ledger()[1500:]]], {}),
    "a span": (
        [[ledger()[:1000]], [ledger()[1000:]]],
        {"since": "2024-03-25", "until": "2024-05-01", "label_delay": 9},
    ),
}


class Counting(OnDisk):
    partitions_read = 0

    def map(self, work, items):
        for result in super().map(work, map(pickle.loads, map(cloudpickle.dumps, items))):
            self.partitions_read += hasattr(result, "spellings")
            yield result


def read(folder, workspace, uploads, options, **limits):
    parts = Parts()
    for tables in uploads:
        files = {}
        for role, table in zip(("edges", "edges.2"), tables, strict=False):
            (folder / role).write_bytes(
                table if isinstance(table, bytes) else table.write_csv().encode()
            )
            files[role] = Upload(role, folder / role)
        request = UploadRequest(
            files,
            Mapping(edge_label="is_laundering", **options),
            Limits(**limits),
            folder,
            workspace=workspace,
        )
        parts, report = read_parts(request, parts)
    return replace(parts, index=lambda: parts.build_index(workspace)), report


@pytest.mark.parametrize("name", UPLOADS)
def test_partitions_change_nothing(tmp_path, monkeypatch, name):
    whole, expected = read(tmp_path, HERE, *UPLOADS[name])
    monkeypatch.setattr(stretches, "STRETCH", 700)
    monkeypatch.setattr(totals, "MOST_LOOKED_UP", 1800)
    monkeypatch.setattr(repeats, "_IDS_PER_SCAN", 900)
    parted, report = read(tmp_path, workspace := Counting(tmp_path, 400), *UPLOADS[name])
    assert workspace.partitions_read >= 4
    assert report == expected
    weight = pytest.approx(whole.header.totals.weight)
    assert parted.header == replace(
        whole.header, totals=replace(whole.header.totals, weight=weight)
    )
    np.testing.assert_equal(to_plain(parted.graph()), to_plain(whole.graph()))


@pytest.mark.parametrize(
    ("column", "value"),
    [("amount", "much"), ("amount", "5 EUR"), ("date", "soon"), ("is_laundering", "perhaps")],
)
def test_a_late_fault_is_named_by_its_line(tmp_path, column, value):
    with pytest.raises(InvalidInputError, match=f"line {ROWS - 298}: .*{value}"):
        read(tmp_path, OnDisk(tmp_path, 400), [[late(column, value)]], {})


def test_what_the_partitions_unpack_to_adds_up(tmp_path, monkeypatch):
    monkeypatch.setattr("oddnodes.ingest.formats.parquet.BLOCK_CELLS", 800)
    repetitive = in_row_groups(ledger().with_columns(memo=pl.lit("x" * 1000)))
    with pytest.raises(LimitError, match="once unpacked"):
        read(tmp_path, OnDisk(tmp_path, 400), [[repetitive]], {}, max_unpacked_bytes=2_000_000)
