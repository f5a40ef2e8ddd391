"""One ledger gives one graph, in whichever layout it was exported."""

import json
from datetime import UTC, datetime

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.files import parquet, read, zipped
from tests.ingest.messages import camt, detail, entry

ACCOUNTS = st.sampled_from(["DE01", "DE02", "007", "7", "Zoë Smith", "a,b"])
TRANSFERS = st.tuples(
    st.tuples(ACCOUNTS, ACCOUNTS) | st.tuples(ACCOUNTS, st.none()) | st.tuples(st.none(), ACCOUNTS),
    st.integers(1, 10**11).map(lambda cents: cents / 100),
    st.integers(1_700_000_000, 1_700_000_000 + 10**6),
    st.sampled_from(["payer", "payee", "both"]),  # whose statements are in the file
)
# Times differ. So do amounts, or one's debit and another's credit would pass for one payment.
LEDGERS = st.lists(
    TRANSFERS, min_size=1, max_size=12, unique_by=(lambda one: one[1], lambda one: one[2])
)


def layouts(ledger):
    rows, lines = [], []
    for (source, target), amount, seconds, seen_by in ledger:
        time = datetime.fromtimestamp(seconds, UTC).isoformat()
        rows.append({"source": source, "target": target, "amount": amount, "time": time})
        if source and (seen_by != "payee" or not target):
            lines.append((source, target, -amount, time))
        if target and (seen_by != "payer" or not source):
            lines.append((target, source, amount, time))
    edges = pl.DataFrame(rows, schema_overrides={"source": pl.String, "target": pl.String})
    schema = {"Account": pl.String, "Counterparty": pl.String, "Amount": float, "Date": pl.String}
    signed, amount = pl.DataFrame(lines, schema, orient="row"), pl.col("Amount")
    indicator = pl.when(amount > 0).then(pl.lit("CRDT")).otherwise(pl.lit("DBIT"))
    sides = {"Debit": pl.when(amount < 0).then(-amount), "Credit": pl.when(amount > 0).then(amount)}
    statements = {}
    for own, other, value, time in lines:
        side, ends = ("CRDT", (other or "", own)) if value > 0 else ("DBIT", (own, other or ""))
        statements.setdefault(own, []).append(entry(abs(value), side, detail(*ends), date=time))
    parts = {f"t/part-{n}.parquet": parquet(part) for n, part in enumerate(edges.iter_slices(5))}
    return {
        "edge list": (edges.write_csv(), {}),
        "sign": (signed.write_csv(), {"direction": "sign"}),
        "indicator": (signed.with_columns(amount.abs(), CdtDbtInd=indicator).write_csv(), {}),
        "two columns": (signed.with_columns(**sides).drop("Amount").write_csv(), {}),
        "json lines": ("\n".join(map(json.dumps, rows)), {}),
        "parquet parts": (zipped(parts), {}),
        "camt.053": (camt(statements), {}),
    }


@settings(max_examples=15)
@given(LEDGERS)
def test_every_layout_gives_the_ledger(ledger):
    expected = sorted(
        (time, source, target, amount) for (source, target), amount, time, _ in ledger
    )
    for layout, (file, mapping) in layouts(ledger).items():
        graph, _ = read(file, **mapping)
        names, found = [*graph.ids.tolist(), None], graph.transfers
        ends = ([names[node] for node in end] for end in (found.source, found.target))
        assert sorted(zip(found.time, *ends, found.amount, strict=True)) == expected, layout
