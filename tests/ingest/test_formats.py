import gzip
from datetime import date, datetime
from decimal import Decimal

import networkx as nx
import polars as pl
import pytest
from ftfy.badness import is_bad
from hypothesis import assume, given
from hypothesis import strategies as st

from oddnodes.ingest.formats import delimited
from oddnodes.ingest.values.ids import NULL_WORDS
from tests.ingest.files import (
    feature,
    labels_of,
    pairs,
    parquet,
    read,
    refusal,
    rows,
    workbook,
    zipped,
)

HEADER = ["source", "target", "amount"]
CELLS = [["Zoë", "b", 100.5], ["b", "007", 20], ["Zoë", "b", 5]]
PAIRS = {("Zoë", "b"): (105.5, 2), ("b", "007"): (20, 1)}


def text(separator=",", header=True, end="\n", cell="{}"):
    lines = [HEADER, *CELLS] if header else CELLS
    return "".join(separator.join(map(cell.format, line)) + end for line in lines)


def network_file(generate, kind=nx.MultiDiGraph):
    network = kind()
    network.add_weighted_edges_from(CELLS)
    return "\n".join(generate(network))


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", "   ", ", ", " | "])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
def test_separators_and_line_ends(separator, header, end):
    graph, how = read(text(separator, header, end))
    assert pairs(graph) == PAIRS
    assert (how["edges"]["header"], how["edges"]["rows"]) == (header, 3)


SAVED = {
    "title": "Payments in March\n\n" + text(),
    "padded title": "Payments, March,\n,,\n" + text(),
    "title without header": "Payments\n\n" + text(header=False),
    "export details": "Exported by,Ann\nDate,2024-03-25\n" + text(),
    "group names": "Party,Party,Money\n" + text(),
    "comments": "# a, b and c\n#\n" + text(header=False),
    "header in a comment": "# amount,target,source\n100.5,b,Zoë\n20,007,b\n5,b,Zoë",
    "sep line": "sep=;\n" + text(";", header=False),
    "underlined header": text().replace("amount\n", "amount\n---,---,---\n"),
    "quoted": text(cell='"{}"'),
    "quoted after a space": text(", ", cell='"{}"'),
    "quoted between spaces": text(" | ", cell='"{}"', end=" \n"),
    "trailing separator": text(end=",\n"),
    "trailing separator below": "source,target,amount\n" + text(header=False, end=",\n"),
    "trailing separator, no header": text(header=False, end=",\n"),
    "bare separators": text() + ",,\n,,,,\n  \n",
    "joined files": text().replace("\nb,", "\nsource,target,amount\nb,"),
    "row index": ",source,target,amount\n0,Zoë,b,100.5\n1,b,007,20\n2,Zoë,b,5",
    "stray quote": 'source,target,amount,note\nZoë,b,100.5,5" disk\nb,007,20,\nZoë,b,5,"a\nb"',
    "bom": text().encode("utf-8-sig"),
    "bom, no header": text(header=False, cell='"{}"').encode("utf-8-sig"),
    "utf-16": text("\t", end="\r\n").encode("utf-16"),
    "utf-16 big endian": ("\ufeff" + text()).encode("utf-16-be"),
    "windows-1252": text().encode("cp1252"),
    "gzip": gzip.compress(text().encode("utf-16")),
    "zip": zipped({"edges": text()}),
    "parquet": parquet(pl.DataFrame(CELLS, HEADER, orient="row")),
    "xlsx": workbook(Data=[HEADER, *CELLS]),
    "xlsx without header": workbook(Data=CELLS),
    "xlsx with notes": workbook(Notes=[["Read me"]], Data=[[], ["Title"], [], HEADER, *CELLS]),
    "gml": network_file(nx.generate_gml),
    "gml that repeats edges": network_file(nx.generate_gml).replace("multigraph 1", ""),
    "graphml": network_file(nx.generate_graphml),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_to_save_gives_the_same_graph(way):
    assert pairs(read(SAVED[way])[0]) == PAIRS


@given(st.text(st.characters(categories=["L", "S"], exclude_characters="|"), min_size=1))
def test_any_utf8_id_comes_back(name):
    assume(name not in NULL_WORDS and not is_bad(name))
    assert ("x", name) in pairs(read(f"source,target\nx,{name}")[0])


def test_the_first_accent_may_come_late():
    edges = "source,target\n" + "aaaaaaaaaaaaaaa,b\n" * 70_000 + "Zoë,€\n"
    assert read(edges.encode("cp1252"))[0].ids.tolist() == ["Zoë", "aaaaaaaaaaaaaaa", "b", "€"]


def test_every_line_is_accounted_for():
    how = read("Title\nsource,target\na,b\n\n,\nsource,target\nb,c\n")[1]["edges"]
    counts = [how[key] for key in ("lines_above_data", "rows", "blank_rows", "repeated_headers")]
    assert counts == [2, 2, 2, 1]


@pytest.mark.parametrize("note", ["x", '"two\nlines"', '5" disk', ' "a, b"'])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_rows_and_lines_survive_the_cut_into_blocks(monkeypatch, note, end):
    monkeypatch.setattr(delimited, "FIRST_BLOCK_BYTES", 37)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 301)
    edges = "source,target,amount,note\n" + "".join(f"a{n},b,{n},{note}\n" for n in range(14))
    edges = edges.replace("\n", end)
    assert pairs(read(edges)[0]) == {(f"a{n}", "b"): (n, 1) for n in range(14)}
    assert f"line {edges.count(end) + 1}:" in refusal(edges + "c,d,oops,x")


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("source,target,amount\na,b,1\n,,2\n", "my edges, line 3: the blank in 'target'"),
        ("a,b\nb,c\nEnd of the report,\n", "line 3: 'End of the report' in"),
        ("source,target\n" + "a,b\n" * 999 + "a,b,c\n", "line 1001: the row has 3 fields"),
        ("1,2\n" * 999 + "1,2,3", "line 1000: the row has 3 fields"),
        ("source,target\na,b,c\nd,e,f\n", "line 2: the row has 3 fields"),
        ("source,target,amount,note\na,b,1,x\na,b,1,x\na,b,1,234,\n", "line 4: the row has 5"),
        ('source,target\na,b\n"c,d\ne,f\n', "line 3: a quotation mark"),
        ("a,b,1\nsource,target,amount\nc,d,2\n", "line 1: this looks like data"),
        ("source,target\na\0b,c\n", "line 2: 'a\\x00b'"),
        (gzip.compress(b"source,target\na,b\nc,d\n")[:-8], "line 4: the compressed file is cut"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("source,target\n", "no rows"),
        ('[{"source": "a"}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "my edges"),
        (zipped({"a": "a,b", "b": "a,b,1"}), "my edges, b: this part does not have"),
        (SAVED["parquet"][:-20], "Parquet file is cut off"),
        (SAVED["xlsx"][:-30], "cut off"),
        (SAVED["graphml"][:-30], "XML is cut off"),
        (SAVED["gml"][:-3], "not valid GML"),
    ],
    ids=range(20),
)
def test_faults_are_named(edges, expected):
    assert expected in refusal(edges)


def test_a_first_row_that_could_be_either_is_refused():
    edges = "Absender,Empfänger\nAnna,Bernd\n"
    assert "`edges_header`" in refusal(edges)
    assert read(edges, edges_header=False)[0].pair_count == 2
    assert read(edges, edges_header=True, source="1", target="2")[0].pair_count == 1
    assert read(edges, source="absender", target="empfänger")[0].pair_count == 1


@pytest.mark.parametrize(
    "edges", ["anna,bernd\nbernd,carl", "a,b\nu,v", "node1,node2,5\nnode3,node4,1", "#1,#2\n#3,#4"]
)
def test_a_first_row_like_the_others_is_data(edges):
    assert read(edges)[0].pair_count == 2


def test_nodes_may_be_called_like_the_columns():
    assert set(pairs(read("source,target\nsource,a\na,target")[0])) == {
        ("source", "a"),
        ("a", "target"),
    }


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {
            "from": [9007199254740993],
            "to": [7.0],
            "amount": [Decimal("1.234")],
            "time": [datetime.fromisoformat("1970-01-02T01:00+01:00")],
            "tags": [["a"]],
        }
    )
    assert rows(read(parquet(frame))[0]) == [("9007199254740993", "7", 1.234, 86400)]


def test_a_workbook_keeps_numbers_dates_and_row_numbers():
    cells = [[], [*HEADER, "date"], [123456789012, "1.10", 1.25e-12, date(1970, 1, 2)]]
    assert rows(read(workbook(A=cells))[0]) == [("123456789012", "1.10", 1.25e-12, 86400)]
    assert "row 4" in refusal(workbook(A=[*cells, ["Total", None, 1]]))


def test_one_of_several_sheets_must_be_chosen():
    book = workbook(March=[HEADER, *CELLS], April=[HEADER, CELLS[0]])
    assert "`edges_sheet`" in refusal(book)
    assert read(book, edges_sheet="april")[0].pair_count == 1
    assert read(book, edges_sheet="1")[0].pair_count == 2


@pytest.mark.parametrize("generate", [nx.generate_gml, nx.generate_graphml])
def test_graph_files_give_direction_lone_nodes_and_attributes(generate):
    network = nx.Graph([("b", "a")])
    network.add_node("lone", age=3, fraud=1)
    file = "\n".join(generate(network))
    graph, _ = read(file, file, file)
    assert (graph.directed, pairs(graph)) == (False, {("a", "b"): (1, 1)})
    assert graph.feature_names == ["age"]
    assert feature(graph, "age") == [None, None, 3]
    assert labels_of(graph) == {"a": -1, "b": -1, "lone": 1}
    assert "`directed`" in refusal(file, directed=True)


def test_decimal_commas_between_spaces_are_no_separators():
    assert pairs(read("a b 1,5\nb c 2,25\n")[0]) == {("a", "b"): (1.5, 1), ("b", "c"): (2.25, 1)}
    assert pairs(read("1,2,5,1 Mar 2024\n")[0]) == {("1", "2"): (5, 1)}
