import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.ingest.values.spreadsheet import guard, unguard
from tests.ingest.files import labels_of, pairs, read, refusal, rows

BANKS = (
    "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,"
    "Amount Paid,Payment Currency,Is Laundering\n"
    "2022/09/01 00:20,010,80012E10,020,80012E10,9,Euro,10,US Dollar,1\n"
    "2022/09/01 00:21,020,A,030,B,5,Euro,5,Euro,0\n"
)


@pytest.mark.parametrize(
    "ends",
    [
        "source,target",
        "From,TO",
        "src,dst",
        " Sender , Receiver",
        "originator,beneficiary",
        "exporter,importer",
        "txId1,txId2",
        "sourceNodeId,targetNodeId",
        "from_account,To Account",
        "nameOrig,nameDest",
    ],
)
def test_known_names_for_the_ends(ends):
    source, target = ends.split(",")
    assert rows(read(f"{target},{source}\nb,a")[0]) == [("a", "b", 1)]


@pytest.mark.parametrize("amount", ["weight", "AMOUNT", "value", "count", "Value (EUR)"])
@pytest.mark.parametrize("time", ["time", "Timestamp", "date", "year", "Booking Date"])
def test_known_names_for_amounts_and_times(amount, time):
    assert rows(read(f"{time},{amount},from,to\n1999,5,a,b")[0]) == [("a", "b", 5, 1999)]


def test_without_a_header_columns_go_by_position():
    assert rows(read("a,b,5,7")[0]) == [("a", "b", 5, 7)]
    assert rows(read("a,b,1970-01-02")[0]) == [("a", "b", 1, 86400)]
    assert rows(read("a,b,7", weight="none", time="3")[0]) == [("a", "b", 1, 7)]


def test_a_spare_numeric_column_is_never_dropped_by_accident():
    edges = "exporter,importer,year,trade,note\na,b,1999,5,x"
    assert "'trade' could be" in refusal(edges)
    assert not read(edges, weight="none")[0].weighted
    graph, how = read(edges, weight="trade")
    assert (graph.weight.tolist(), how["edges"]["ignored_columns"]) == ([5], ["note"])


@pytest.mark.parametrize(
    ("edges", "mapping", "expected"),
    [
        ("from,to,Amount Paid,Amount Received\na,b,1,2", {}, "'Amount Paid', 'Amount Received'"),
        ("from,to,Booking date,Value date\na,b,1,2", {}, "Set `time`"),
        ("from,to,response_time\na,b,1", {}, "'response_time' could be"),
        ("foo,bar,baz\na,b,1", {}, "Set `source`"),
        ("from,to\na,b", {"weight": "sum"}, "no such column"),
        ("from,to\na,b", {"weight": "9"}, "no such column"),
        ("from,to\na,b", {"source": "1", "target": "1"}, "the same column"),
        ("from,to\na,b", {"label": "x"}, "no `labels` file"),
        (BANKS, {}, "'From Bank+Account'"),
        (BANKS, {"source": "Account"}, "several columns"),
        ("from,to\n8.00123E+14,b", {}, "line 2: '8.00123E+14'"),
        ("from,to\n1,2.0\n2,1.0", {}, "line 2: '2.0'"),
    ],
)
def test_unclear_columns_are_refused(edges, mapping, expected):
    assert expected in refusal(edges, **mapping)


@pytest.mark.parametrize("second", ["Account", "Account.1"])
@pytest.mark.parametrize("ends", [("2+3", "4+5"), ("From Bank+Account", "to bank+account")])
def test_one_account_number_at_two_banks(second, ends):
    graph, _ = read(
        BANKS.replace("Account,Amount", f"{second},Amount"),
        source=ends[0],
        target=ends[1],
        weight="Amount Paid",
        currency="Payment Currency",
        rates='{"US Dollar": 1, "euro": 2}',
        edge_label="Is Laundering",
    )
    assert pairs(graph) == {("010:80012E10", "020:80012E10"): (10, 1), ("020:A", "030:B"): (10, 1)}
    assert list(labels_of(graph).values()) == [1, 1, 0, 0]


def test_joined_ids_cannot_collide():
    graph, _ = read("p,q,r,s\na:b,c,a,b:c\na\\,b:c,a,b", source="p+q", target="r+s")
    assert graph.node_count == 4


def test_ids_come_back_as_typed():
    ids = ["007", "7", "80012E10", "NA", "null", "acct#1", "a/b", "9007199254740993"]
    ids += ["9007199254740992", "a b", "A B", "#1", "=1+1", "'=1", "-", "e\u0301"]
    graph, _ = read("source,target\n" + "".join(f" {name} ,7\n" for name in ids))
    assert graph.ids.tolist() == sorted(ids)


def test_both_spellings_of_an_accent_are_one_id():
    assert pairs(read("source,target\ne\u0301,a\né,a")[0]) == {("e\u0301", "a"): (2, 2)}


def test_many_ids_are_numbered_as_networkx_has_them():
    ends = np.random.default_rng(0).integers(0, 10**5, (60_000, 2)).astype(str).tolist()
    graph, _ = read("\n".join(map(",".join, ends)))
    network = nx.DiGraph(ends)
    assert graph.ids.tolist() == sorted(network)
    assert set(pairs(graph)) == set(network.edges)


def test_repeated_payments_add_up():
    assert pairs(read("a,b,100\na,b,5")[0]) == {("a", "b"): (105, 2)}
    assert pairs(read("a,b,100\nb,a,5", directed=False)[0]) == {("a", "b"): (105, 2)}


def test_a_self_loop_is_kept_as_a_pair():
    assert set(pairs(read("a,b\nb,c\nc,a\na,a")[0])) == set(zip("abca", "bcaa", strict=True))


@given(st.text("'=+-@\t\r1.ea", max_size=5))
def test_unguard_undoes_guard(cell):
    guarded = pl.select(guard(pl.lit(cell))).item()
    assert pl.select(unguard(pl.lit(guarded))).item() == cell
    assert not guarded.startswith(("=", "@", "\t", "\r", "+a", "-a"))


def test_the_export_reads_back_as_the_same_graph():
    ids = ["=1+1", "'=1", "-5", "-x", "'a", 'a,"b"', "a\nb"]
    frame = pl.DataFrame({"source": ids, "target": ids[::-1], "weight": 1.125, "count": 3})
    export = frame.with_columns(guard(pl.col(end)).alias(end) for end in ("source", "target"))
    expected = {(a, b): (weight, count) for a, b, weight, count in frame.rows()}
    assert pairs(read(export.write_csv())[0]) == expected


def test_blank_amounts_and_times_are_kept_and_counted():
    graph, how = read("from,to,amount,time\na,b,,1\na,b,5,\nb,c,n/a,2")
    assert pairs(graph) == {("a", "b"): (5, 2), ("b", "c"): (0, 1)}
    assert (how["edges"]["blank_amounts"], how["edges"]["blank_times"]) == (2, 1)


def test_negative_amounts():
    edges = "from,to,amount\na,b,30\na,b,10\na,b,-20\nb,c,1\nb,c,-4\nc,a,2"
    assert "line 4: '-20' in 'amount' is negative. Set `negatives`" in refusal(edges)
    assert read(edges, negatives="absolute")[0].weight.tolist() == [60, 5, 2]
    graph, how = read(edges, negatives="net")
    assert (graph.weight.tolist(), graph.amount.tolist()) == ([20, 0, 2], [0, 5, 15, 0, 0, 2])
    assert (how["edges"]["negative_amounts"], how["edges"]["negative_pairs"]) == (2, 1)


def test_currencies():
    edges = "from,to,amount,currency\na,b,10,EUR\na,b,1,usd"
    assert "`rates`" in refusal(edges)
    assert "line 3: 'usd'" in refusal(edges, rates={"EUR": 2})
    assert read(edges, rates={"EUR": 2, "USD": 1})[0].weight.tolist() == [21]
    assert read(edges, currency="none")[0].weight.tolist() == [11]
    assert read(edges.replace("usd", "eur"))[1]["edges"]["currencies"] == ["EUR"]
    assert "Set `currency`" in refusal("a,b,1", rates={"EUR": 2})


def test_an_unknown_flag_makes_no_node_licit():
    graph, _ = read("from,to,bad\na,b,1\nb,c,0\nd,e,0\ne,f,", edge_label="bad")
    assert labels_of(graph) == {"a": 1, "b": 1, "c": 0, "d": 0, "e": -1, "f": -1}
