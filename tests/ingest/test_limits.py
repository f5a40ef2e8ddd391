import gzip
import io
import random
import tracemalloc

import polars as pl
import pytest
import xlsxwriter

from oddnodes.errors import InvalidInputError, LimitError
from tests.ingest.files import parquet, read, refusal, workbook, zipped
from tests.ingest.test_formats import SAVED

WIDE = [["source", "target", *"abcdefgh"], ["x", "y", *"abcdefgh"]]
ROWS = "source,target\n" + "a,b\n" * 300_000


@pytest.mark.parametrize(
    "edges",
    [
        gzip.compress(ROWS.encode()),
        zipped({"edges": ROWS}),
        parquet(pl.DataFrame({"source": ["a"] * 300_000, "target": "b"})),
        parquet(pl.DataFrame({"source": ["a" * 30_000] * 100, "target": "b"})),
        parquet(pl.DataFrame({"source": ["a"], "target": "b", "tags": [["c" * 2_000_000]]})),
        workbook(Data=[["a" * 30_000, "b"]] * 100),
    ],
    ids=["gzip", "zip", "parquet rows", "parquet text", "parquet pages", "xlsx text"],
)
def test_small_files_that_unpack_past_the_limit(edges):
    assert len(edges) < 20_000
    limits = {"max_unpacked_bytes": 1_000_000}
    assert "ODDNODES_MAX_UNPACKED_BYTES" in refusal(edges, error=LimitError, limits=limits)


def test_a_gzip_bomb_is_refused_from_its_start():
    bomb = gzip.compress(bytes(2**24)) * 640  # 10 GiB
    tracemalloc.start()
    try:
        message = refusal(bomb, error=LimitError, limits={"max_unpacked_bytes": 2**33})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "ODDNODES_MAX_UNPACKED_BYTES" in message
    assert peak < 2**24


@pytest.mark.parametrize(
    "edges",
    [
        "\n".join(map(",".join, WIDE)),
        "a," * 3_000_000,
        workbook(Data=WIDE),
        parquet(pl.DataFrame(WIDE[1:], WIDE[0], orient="row")),
    ],
    ids=["csv", "one long line", "xlsx", "parquet"],
)
def test_too_many_columns(edges):
    assert "ODDNODES_MAX_COLUMNS" in refusal(edges, error=LimitError, limits={"max_columns": 9})


def test_nodes_of_all_files_count_towards_the_limit():
    limits = {"max_nodes": 2}
    assert read("a,b", limits=limits)[0].node_count == 2
    message = refusal("a,b", labels="a,1\nc,0", error=LimitError, limits=limits)
    assert "ODDNODES_MAX_NODES" in message


def test_a_far_cell_does_not_blow_up_a_sheet():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write(1_000_000, 1000, "x")
    assert "stray cells" in refusal(out.getvalue())


def test_xml_entities_are_never_expanded(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e0 "ha">{laughs}', f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">'):
        graphml = SAVED["graphml"].replace("100.5", "&e9;")
        assert "DOCTYPE" in refusal(f"<!DOCTYPE graphml [{entities}]>{graphml}")


SCRAPS = [b",", b";", b'"', b"\n", b"\r", b"\0", b" ", b"#", b"-", b"\xff", b"\xc3", b"1e999", b"."]
TIMED = b"from,to,amount,date,currency,count\na,b,1.5,25/03/2015 10:00,EUR,1\nb,c,$2,,EUR,2\n"
NODES = b"id,label,age,kind,since\nb,1,30.5,shop,2015-03-25\n007,0,,bank,\n"


def damaged(content, chance):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.randint(1, 4)):
        place = chance.randrange(len(content) + 1)
        scrap = chance.choice([b"", chance.randbytes(1), chance.choice(SCRAPS)])
        content[place : place + chance.choice([0, 1, len(scrap), 9])] = scrap
    return bytes(content)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_sound_graph_or_a_message(seed):
    chance = random.Random(seed)
    for _ in range(75):
        edges = chance.choice([*SAVED.values(), *[TIMED] * 10])
        role = chance.choice(["edges", "edges", "features", "labels"])
        files = {"edges": SAVED["bom"], role: damaged(edges if role == "edges" else NODES, chance)}
        try:
            graph, how = read(**files)
        except (InvalidInputError, LimitError) as error:
            assert str(error).startswith(f"my {role}")
        else:
            assert len(graph.transfers) == how["edges"]["rows"]
            assert (graph.amount >= 0).all()
            assert graph.ids.tolist() == sorted(set(graph.ids.tolist()) - {""})
