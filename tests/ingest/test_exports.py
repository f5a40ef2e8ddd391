"""The shapes in which ledgers, chains and research data are really exported."""

import gzip
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.files import (
    labels_of,
    pairs,
    parquet,
    questions,
    read,
    refusal,
    rows,
    transfers,
    workbook,
    zipped,
)

NEW_YEAR = datetime(2025, 1, 1, tzinfo=UTC).timestamp()


def arrow_parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


@pytest.mark.parametrize("blank", ["", "\\N", "NULL", "null", "nan", "N/A"])
def test_a_transfer_may_have_one_end(blank):
    file = f"from,to,amount\na1,b1,5\na1,{blank},3\n{blank},b1,2\nNA,b1,1\n"
    assert transfers(file) == [("a1", "b1", 5), ("a1", None, 3), (None, "b1", 2), ("NA", "b1", 1)]
    assert read(file)[1]["edges"]["one_ended_rows"] == 2


@pytest.mark.parametrize(
    "last", ["Total,,9", ",Grand total:,9", ",,9", "Итого,,9", "Exported by Ann,,", "(2 rows)"]
)
def test_totals_and_notes_are_refused(last):
    assert "line 4" in refusal(f"from,to,amount\na,b,5\nb,c,4\n{last}\n")


def test_ids_that_became_floats_for_a_blank():
    assert transfers("from,to,amount\n1,,5\n2,1.0,4\n") == [("1", None, 5), ("2", "1", 4)]


def test_etherscan():
    file = (
        '"Txhash","UnixTimestamp","DateTime (UTC)","From","TxTo","ContractAddress","Value_IN(ETH)",'
        '"Value_OUT(ETH)","CurrentValue @ $2000.5/Eth","TxnFee(ETH)","Status","ErrCode"\n'
        '"0x1","1735689600","2025-01-01 00:00:00","0xaa","0xme","","2","0","1","0","",""\n'
        '"0x2","1735689600","2025-01-01 00:00:00","0xme","0xbb","","0","40","1","0","",""\n'
        '"0x3","1735689600","2025-01-01 00:00:00","0xme","0xbb","","0","9","1","0","Error(0)","x"\n'
        '"0x4","1735689600","2025-01-01 00:00:00","0xme","","0xc1","0","0","1","0","",""\n'
        '"0x5","1735689600","2025-01-01 00:00:00","0xme","","0xc2","0","1","1","0","",""\n'
    )
    expected = [("0xaa", "0xme", 2), ("0xme", "0xbb", 40), ("0xme", None, 0), ("0xme", None, 1)]
    assert transfers(file) == transfers(file, weight="Value_IN(ETH)+Value_OUT(ETH)") == expected
    later = file.replace("2000.5", "3100").replace('"0x1"', '"0x6"')
    assert len(transfers([file, later])) == 5


@pytest.mark.parametrize(
    ("column", "moved", "failed"),
    [
        ("receipt_status", "1", "0"),
        ("isError", "0", "1"),
        ("success", "true", "false"),
        ("error", "", "Out of gas"),
        ("Status", "Completed", "DECLINED"),
        ("transaction_state", "settled", "Cancelled by user"),
        ("Sts", "BOOK", "PDNG"),
    ],
)
def test_rows_that_moved_no_money_are_left_out(column, moved, failed):
    file = f"from,to,amount,{column}\na,b,100,{moved}\na,c,9000,{failed}\n"
    graph, how = read(file)
    assert (pairs(graph), how["edges"]["failed_rows"]) == ({("a", "b"): (100, 1)}, 1)
    assert graph.node_count == 2
    assert transfers(file, where={column: [failed]}) == [("a", "c", 9000)]
    assert len(transfers(file, where="none")) == 2


@pytest.mark.parametrize(
    ("moved", "other"), [("1", "0"), ("completed", "reversed"), ("A", "R"), ("", "Returned")]
)
def test_a_status_that_is_not_plain_is_asked_about(moved, other):
    file = f"from,to,amount,status\na,b,100,{moved}\na,c,9000,{other}\n"
    assert transfers(file, where=questions(file)["where"][0]) == [("a", "b", 100)]


def test_other_states_statuses_and_tokens_change_nothing():
    file = (
        "from,to,amount,state,kyc_status,error,token,contract\n"
        "a,b,1,OK,pending,0.5,tok_a,C1\na,c,2,NY,rejected,1e-3,tok_b,C2\n"
    )
    assert len(transfers(file)) == 2


def test_where_takes_json_values_and_names_a_typing_error():
    file = parquet(pl.DataFrame({"from": "a", "to": "b", "value": [1, 2, 4], "k": [1.0, 0, None]}))
    assert read(file, where='{"k": [1, null]}')[0].weight.tolist() == [5]
    assert read(file, where='{"k": true}')[1]["edges"]["filtered_rows"] == 2
    assert "'k' holds" in refusal(file, where='{"k": ["one"]}')


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [
        ("token_address", "0x" + "1a" * 20, "0x" + "2b" * 20),
        ("ContractAddress", "0x" + "1a" * 20, "0x" + "2b" * 20),
        ("TokenSymbol", "USDC", "WETH"),
        ("asset", "BTC", "ETH"),
        ("Token", "Tether USD(USDT)", "DAI"),
    ],
)
def test_several_tokens_are_not_added_up(column, one, other):
    file = f"{column},from,to,value\n{one},a,b,5\n{one},a,b,1\n{other},a,b,2000\n"
    assert "several currencies" in refusal(file)
    assert read(file, where=questions(file)["where"][0])[0].weight.tolist() == [6]
    assert read(file, rates={one: 2, other: 0.001})[0].weight.tolist() == [14]
    assert read(file.replace("value", "amount_usd"))[0].weight.tolist() == [2006]


def test_the_chains_own_coin_is_another_asset_than_a_token():
    assert "several currencies" in refusal("from,to,value,token_symbol\na,b,1,\na,b,5,USDC\n")


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (pa.array([b"ACC1", b"ACC2"]), ["ACC1", "ACC2"]),
        (pa.array([b"\xab" * 20, b"\x01" * 20]), ["0x" + "ab" * 20, "0x" + "01" * 20]),
        (
            pa.array([UUID(int=n).bytes for n in (1, 2)], pa.uuid()),
            [str(UUID(int=n)) for n in (1, 2)],
        ),
        (pa.array([Decimal(10), Decimal(22)], pa.decimal128(38, 10)), ["10", "22"]),
        (pa.array([Decimal(10), Decimal(10**40)], pa.decimal256(76, 2)), ["10", str(10**40)]),
        (pa.array([10.0, 2.0**52]), ["10", str(2**52)]),
    ],
    ids=["text as bytes", "addresses", "uuid", "decimal", "wide decimal", "float"],
)
def test_typed_ids_are_spelt_as_text_ones(cells, texts):
    graph, _ = read(arrow_parquet(source=cells, target=texts[::-1]))
    assert graph.ids.tolist() == sorted(texts)


def test_rounded_float_ids_are_refused():
    assert "rounded" in refusal(arrow_parquet(source=[2.0**53 + 2], target=[1.0]))
    assert "rounded" in refusal("from,to\n1.2345678901234568e+17,b")


def test_unusual_parquet_types():
    file = arrow_parquet(
        source=["a", "b"],
        target=["b", "c"],
        value=pa.array([Decimal(10**24), Decimal("5.125")], pa.decimal256(76, 38)),
        time=pa.array([int(NEW_YEAR)] * 2, pa.timestamp("s", "+05:30")),
        took=[timedelta(1)] * 2,
        extra=pa.array(["{}", "[]"], pa.json_()),
        waits=[[timedelta(1)], []],
    )
    assert rows(read(file)[0]) == [("a", "b", 1e24, NEW_YEAR), ("b", "c", 5.125, NEW_YEAR)]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Created on", "2025-01-01 00:00:00"),
        ("booked_at", "1735689600"),
        ("txn_dt", "20250101"),
        ("posted_at", "45658"),
        ("CreDtTm", "2025-01-01T01:00:00+01:00"),
        ("block_time", "1735689600000"),
        ("Wertstellung", "01.01.2025"),
        ("date", "01012025"),
    ],
)
def test_times_under_other_names(name, written):
    file = f"from,to,amount,month,dob,{name}\na,b,5,1,1980-05-25,{written}\n"
    assert read(file, date_order="dmy")[0].time.tolist() == [NEW_YEAR]


def test_a_records_own_date_is_asked_about():
    assert questions("from,to,updated_at\na,b,2025-01-01") == {"time": ["updated_at", "none"]}


def test_dates_of_six_and_eight_digits():
    file = "from,to,date\na,b,241231\nb,c,250101\n"
    assert questions(file) == {"date_order": ["ymd", "dmy", "none"]}
    assert read(file, date_order="ymd")[0].time.tolist() == [NEW_YEAR - 86400, NEW_YEAR]
    assert read("from,to,date\na,b,123124\nb,c,010125")[0].time[1] == NEW_YEAR
    assert read("from,to,date\na,b,31122024\nb,c,1012025")[0].time[1] == NEW_YEAR
    assert read(file.replace("date", "step"))[0].time_unit == "steps"


def test_nameless_columns_go_by_their_content():
    snap, _ = read("1 2 1700000000\n1 2 1700003600\n2 3 1700007200\n")
    assert (snap.weighted, snap.time_unit, snap.time[0]) == (False, "seconds", 1_700_000_000)
    for day in ("2025-01-01", "20250101"):
        assert rows(read(f"{day},1001,2002,50.25\n")[0]) == [("1001", "2002", 50.25, NEW_YEAR)]
    late = "".join(f"a,b,{NEW_YEAR + n:.0f},7\n" for n in range(3))
    assert rows(read(late)[0])[0] == ("a", "b", 7, NEW_YEAR)
    assert questions("a,b,1700000000")["time"] == ["3", "none"]
    assert questions("a,50.25,b\nb,1.5,c")["target"][0] == "3"
    numbered = "1,1001,2002,5.5\n2,2002,3003,6\n3,3003,1001,7\n"
    assert {field: values[0] for field, values in questions(numbered).items()} == {
        "source": "2",
        "target": "3",
    }
    assert transfers(numbered, source="2", target="3")[0] == ("1001", "2002", 5.5)


def test_a_header_may_hold_a_price():
    file = "Nr,Von,An,Menge,Kurs 2024 @ 20.5\n1,a,b,5,102.5\n"
    assert transfers(file, source="2", target="3", weight="4") == [("a", "b", 5)]


HEADER = "from,to,amount\n"
PARTS = {
    "sent twice": [HEADER + "a,b,1\n", "amount,to,from\n2,c,b\n"],
    "split": [HEADER + "a,b,1\n", "b,c,2\n"],
    "of two formats": [HEADER + "a,b,1\n", '{"from": "b", "to": "c", "amount": 2}'],
    "spark": zipped(
        {
            "t/_SUCCESS": "",
            "t/.part-0.csv.crc": "crc",
            "t/part-10.csv.gz": gzip.compress(b"b,c,2\n"),
            "t/part-2.csv": "a,b,1\n",
            "t/part-3.csv": "",
        }
    ),
    "mac": zipped({"d/a.csv": "a,b,1\nb,c,2", "d/.DS_Store": "x", "__MACOSX/d/._a.csv": "x"}),
    "partitioned": zipped(
        {
            "t/from=a/0.parquet": parquet(pl.DataFrame({"to": ["b"], "amount": [1]})),
            "t/from=b/0.parquet": parquet(pl.DataFrame({"to": ["c"], "amount": [2.0]})),
        }
    ),
}


@pytest.mark.parametrize("way", PARTS)
def test_parts_are_one_table(way):
    assert transfers(PARTS[way]) == [("a", "b", 1), ("b", "c", 2)]


def test_faults_of_parts_name_the_part():
    first = HEADER + "a,b,1\n"
    assert "my edges.2, line 3: 'x'" in refusal([first, first + "a,b,x\n"])
    assert "my edges.2: this part has no column 'amount'" in refusal([first, "from,to,sum\na,b,1"])
    assert "the same file" in refusal([first, first])


def test_json_lines():
    lines = [
        {"from": {"id": 10**23 + 1}, "to": "b", "value": 5, "tags": ["x"]},
        {"from": {"id": "b"}, "value": "4.5", "time": "2025-01-01"},
        {"from": None, "to": "b", "value": 1e-7, "fee": float("nan")},
    ]
    file = "\r\n\n".join(map(json.dumps, lines))
    assert transfers(file) == [(str(10**23 + 1), "b", 5), ("b", None, 4.5), (None, "b", 1e-7)]
    assert read(file)[1]["edges"]["blank_times"] == 2
    assert "line 6" in refusal(file + '\n{"from": ')
    assert "JSON" in refusal(json.dumps({"status": "1", "result": lines}))
    assert "JSON" in refusal(json.dumps(lines[0], indent=1))


def test_matrix_market():
    file = "%%MatrixMarket matrix coordinate integer symmetric\n% a note\n4 4 2\n2 1 5\n4 3 7\n"
    graph, _ = read(file)
    assert (graph.directed, pairs(graph)) == (False, {("1", "2"): (5, 1), ("3", "4"): (7, 1)})
    wide = "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 1\n"
    assert transfers(wide) == [("left:1", "right:1", 1)]
    assert "cut off" in refusal(file.replace("4 4 2", "4 4 3"))
    assert "coordinate" in refusal(file.replace("coordinate", "array"))


@pytest.mark.parametrize(
    "file",
    [
        "Source,Target,Type,Weight\na,b,Undirected,2\n",
        "% sym positive\n% 1 2 2\n1\t2 2\n",
        "# Undirected graph: shops.txt\n# FromNodeId\tToNodeId\n1\t2\n",
    ],
)
def test_files_that_say_they_have_no_direction(file):
    graph, _ = read(file)
    assert not graph.directed and graph.ids.tolist() in (["1", "2"], ["a", "b"])
    assert read(file, directed=True)[0].directed


def test_other_declared_layouts():
    assert "directed" in questions("Source,Target,Type\na,b,Directed\nb,c,Undirected\n")
    assert read("% bip unweighted\n1 1\n1 2\n2 1\n2 3\n")[0].node_count == 5
    networkx = "a b {'weight': 3.5, 'note': 'x y'}\nb c {'weight': np.int64(4)}\n"
    assert transfers(networkx) == [("a", "b", 3.5), ("b", "c", 4)]
    gml = 'graph [ directed 1 node [ id 0 label "2e5" ] edge [ source 0 target 0 weight 2e-05 ] ]'
    assert transfers(gml) == [("2e5", "2e5", 0.00002)]


@pytest.mark.parametrize("owner", ['for="edge"', 'for="all"', ""])
def test_a_graphml_key_needs_no_name_and_its_default_applies(owner):
    file = (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="weight" {owner}>'
        '<default>2.5</default></key><graph edgedefault="directed"><node id="a"/><node id="b"/>'
        '<edge source="a" target="b"/><edge source="b" target="a"><data key="weight">4</data>'
        "</edge></graph></graphml>"
    )
    assert transfers(file) == [("a", "b", 2.5), ("b", "a", 4)]


def test_a_stray_byte_does_not_garble_the_ids():
    file = "from,to,note\nMüller,b,".encode() + b"caf\xe9\n"
    assert questions(file)["encoding"][0] == "utf-8"
    graph, _ = read(file, labels="id,label\nMüller,1", encoding="utf-8")
    assert labels_of(graph) == {"Müller": 1, "b": -1}
    assert "line 3" in refusal(file + b"x\xe9,b,\n", encoding="utf-8")
    assert "garbled" in refusal("from,to\nMÃ¼ller,b\n")


def test_other_encodings_are_asked_about_and_read():
    file = "from,to\nЮлия,Пётр\n".encode("cp1251")
    assert questions(file)["encoding"][0] == "cp1251"
    graph, _ = read(file, labels="id,label\nЮлия,1", encoding="windows-1251")
    assert labels_of(graph) == {"Юлия": 1, "Пётр": -1}


def with_cell(cell, column):
    """A workbook in whose second row this cell stands in for the amount (C) or a note (D)."""
    book = zipfile.ZipFile(
        io.BytesIO(workbook(A=[["from", "to", "amount", "x"], ["a", "b", 7, 7]]))
    )
    members = {name: book.read(name) for name in book.namelist()}
    plain, sheet = f'<c r="{column}2"><v>7</v></c>'.encode(), "xl/worksheets/sheet1.xml"
    assert plain in members[sheet]
    changed = members[sheet].replace(plain, f'<c r="{column}2"{cell}</c>'.encode())
    return zipped(members | {sheet: changed})


@pytest.mark.parametrize("cell", ["><f>3+4</f>", "><f>3+4</f><v></v>", "><f>3+4</f><v>0</v>"])
def test_a_formula_that_was_never_calculated(cell):
    assert "cell C2" in refusal(with_cell(cell, "C"))
    assert transfers(with_cell(cell, "D")) == [("a", "b", 7)]
    assert transfers(with_cell("><f>3+5</f><v>8</v>", "C")) == [("a", "b", 8)]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#ERROR!", "#DIV/0!"])
def test_error_cells_are_blanks(error):
    assert transfers(with_cell(f' t="e"><f>A1:A2</f><v>{error}</v>', "C")) == [("a", "b", None)]


def test_every_question_comes_at_once():
    file = (
        "Kunde;Partner;Betrag;Currency;Date;Status\n"
        "a;b;1,500;EUR;01/02/2024;1\nb;c;-2;USD;02/02/2024;1\nb;c;2;USD;02/02/2024;0\n"
    )
    labels = "id,label\na,good\nb,good\nc,bad\n"
    asked = questions(file, labels=labels)
    fields = {
        "source",
        "target",
        "where",
        "decimal",
        "negatives",
        "rates",
        "date_order",
        "positive",
    }
    assert set(asked) == fields
    graph, _ = read(file, labels=labels, **{field: values[0] for field, values in asked.items()})
    assert labels_of(graph) == {"a": 0, "b": 0, "c": 1}


@pytest.mark.parametrize(
    ("encoding", "ends"),
    [("cp1250", "Dvořák,Novák"), ("cp1250", "Łukasz,Wałęsa"), ("cp1250", "Kovács,Erdős")],
)
def test_central_european_ids_are_not_read_as_western(encoding, ends):
    file = f"from,to\n{ends}\n".encode(encoding)
    assert questions(file)["encoding"][0] == encoding
    assert transfers(file, encoding=encoding) == [(*ends.split(","), 1)]


@pytest.mark.parametrize("ends", ["Hélène,Muñoz", "Søren,Müller", "João,Niccolò", "Þórður,b"])
def test_western_ids_need_no_encoding(ends):
    assert transfers(f"from,to\n{ends}\n".encode("cp1252")) == [(*ends.split(","), 1)]


@pytest.mark.parametrize("number", ["1.2345678901234568e+17", "9007199254740994.0", "1.5E17"])
def test_a_wide_json_float_is_an_amount_but_no_id(number):
    assert "rounded" in refusal(f'{{"from": {number}, "to": "b"}}')
    file = (
        f'{{"from": "x: 1e30", "to": 7.0, "value": {number}}}\n{{"from": 1, "to": 2, "value": 0.5}}'
    )
    assert transfers(file) == [("x: 1e30", "7", float(number)), ("1", "2", 0.5)]


def test_failures_with_many_reasons_are_all_left_out():
    failures = "".join(f"a,c,9,reverted at {number}\n" for number in range(300))
    assert transfers("from,to,amount,error\na,b,1,\n" + failures) == [("a", "b", 1)]


@pytest.mark.parametrize(
    ("column", "one", "other"), [("error", "0.5", "1.0"), ("error_code", "00", "51")]
)
def test_error_numbers_are_asked_about(column, one, other):
    assert "where" in questions(f"from,to,amount,{column}\na,b,1,{one}\na,c,2,{other}\n")


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("amount,status", "1,domestic", "2,foreign"),
        ("amount,status", "1,active", "2,dormant"),
        ("amount,symbol", "1,0308", "2,0558"),
        ("amount,symbol", "$1,AAPL", "$2,MSFT"),
        ("weight,symbol", "1,TP53", "2,EGFR"),
        ("amount,token_id", "1,tok_a", "2,tok_b"),
        ("amount,time", "1,10105", "2,10110"),
    ],
)
def test_columns_that_only_look_telling_need_no_field(header, one, other):
    file = f"from,to,{header}\na,b,{one}\na,c,{other}\n"
    assert transfers(file) == [("a", "b", 1), ("a", "c", 2)]


def test_steps_that_look_like_dates_can_stay_steps():
    file = "from,to,time\na,b,100101\nb,c,100102\n"
    assert "none" in questions(file)["date_order"]
    assert read(file, date_order="none")[0].time.tolist() == [100101, 100102]
