import gzip

from oddnodes.ingest.formats.unpacking import PREVIEW_BYTES
from tests.api.problems import detail_of

STATEMENT = "Date,Account,Counterparty,Amount\n01/02/2024,me,x,100\n02/02/2024,me,y,-90\n"


def send(server, path, *files, **fields):
    parts = [(part, (f"{part}.csv", content)) for part, content in files]
    return server.http.post(path, files=parts, data=fields)


def preview(server, *files, **fields):
    response = send(server, "/v1/graphs/preview", *files, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def test_a_preview_and_a_422_ask_the_same_and_its_mapping_settles_them(server):
    before = server.get("/v1/graphs")["total"]
    seen = preview(server, ("edges", STATEMENT))
    asked = {question["field"]: question["values"] for question in seen["questions"]}
    assert asked == {"direction": ["sign", "none"], "date_order": ["dmy", "mdy", "ymd"]}
    assert (seen["ready"], seen["whole_file"]) == (False, True)
    first = {"source": "x", "target": "me", "weight": 100, "time": "2024-02-01T00:00:00Z"}
    assert first.items() <= seen["rows"][0].items()
    assert server.get("/v1/graphs")["total"] == before
    assert not list(server.folder.rglob("scratch-*"))

    refused = send(server, "/v1/graphs", ("edges", STATEMENT))
    assert "`date_order`" in detail_of(refused, 422)
    assert refused.json()["questions"] == seen["questions"]
    graph = send(server, "/v1/graphs", ("edges", STATEMENT), **seen["mapping"]).json()
    assert (graph["total_weight"], graph["read"]["edges"]["direction"]) == (190, "sign")
    day = STATEMENT.replace("2024", "2025")
    assert preview(server, ("edges", day), base=graph["id"])["ready"]


def test_a_preview_reads_only_the_start_of_each_file(server):
    rows = 'a,b,1,"two\nlines"\n' * (PREVIEW_BYTES // 10)
    edges = gzip.compress(f"from,to,amount,note\n{rows}a,b,oops,\n".encode())
    seen = preview(server, ("edges", edges), ("labels", "id,label\nlate,bad\nz,good\n"))
    assert (seen["whole_file"], len(seen["rows"])) == (False, 10)
    assert [question["field"] for question in seen["questions"]] == ["positive"]


def test_a_file_that_no_field_can_mend_is_refused(server):
    assert "PDF" in detail_of(send(server, "/v1/graphs/preview", ("edges", "%PDF-1.7")), 422)
    assert "edges" in detail_of(send(server, "/v1/graphs/preview", ("labels", "a,1")), 422)


def test_edges_may_be_sent_more_than_once(server):
    parts = [("edges", f"from,to,amount\na,b,{amount}\n") for amount in (1, 2, 4)]
    graph = send(server, "/v1/graphs", *parts).json()
    assert (graph["total_weight"], graph["read"]["edges"]["parts"]) == (7, 3)
    twice = send(server, "/v1/graphs", parts[0], ("labels", "a,1"), ("labels", "b,1"))
    assert "sent twice" in detail_of(twice, 422)


def test_ids_that_an_upload_would_ignore_are_not_shown(server):
    tokens = "tx_hash,from,to,value\n0xa1,a,b,5\n{},b,c,4\n"
    for second, ids in (("0xa2", ["0xa1", "0xa2"]), ("0xa1", [None, None])):
        seen = preview(server, ("edges", tokens.format(second)))
        assert [row["id"] for row in seen["rows"]] == ids
        assert seen["read"]["edges"]["transfer_id_ignored"] == (None in ids)
