"""A graph's stored transfers: reading them back, and sharing them between graphs."""

import pytest

from tests.api.problems import detail_of

HEADER = "txn_id,from,to,amount,date,channel,bad\n"
FIRST = HEADER + "p/1,a,b,5,2025-01-03,app,1\np2,,a,-2,2025-01-01,atm,0\np3,b,c,,2025-01-02,,\n"


@pytest.fixture(scope="module")
def graph(server):
    base = server.upload(FIRST, edge_label="bad", negatives="net")
    return server.upload(HEADER + "p4,c,a,7.5,2025-01-02 12:00:00.25,web,0", base=base["id"])


def test_transfers_come_back_as_they_were_sent_in_time_order(server, graph):
    path = f"/v1/graphs/{graph['id']}/transfers"
    first = {"id": "p2", "source": None, "target": "a", "weight": -2, "count": 1, "flag": 0}
    first |= {"time": "2025-01-01T00:00:00Z", "attributes": {"channel": "atm"}}
    assert server.get(path, limit=1) == {"total": 4, "transfers": [first]}

    def ids(**query):
        return [transfer["id"] for transfer in server.get(path, **query)["transfers"]]

    assert ids(offset=1) == ["p3", "p4", "p/1"]
    assert ids(node="a") == ["p2", "p4", "p/1"]
    assert ids(node="a", since="2025-01-02", until="2025-01-03") == ["p4"]
    assert server.get(f"{path}/p/1")["flag"] == 1
    assert server.get(f"{path}/p4")["time"] == "2025-01-02T12:00:00.25Z"
    assert "'p9'" in detail_of(server.http.get(f"{path}/p9"), 404)
    assert "'z'" in detail_of(server.http.get(path, params={"node": "z"}), 404)
    assert "`until`" in detail_of(server.http.get(path, params={"until": "soon"}), 422)


def test_a_span_is_cut_by_a_form_with_no_file(server, graph):
    span = server.upload(base=graph["id"], since="2025-01-02 01:00", until="2025-01-03T01:00+01:00")
    (kept,) = server.get(f"/v1/graphs/{span['id']}/transfers")["transfers"]
    assert (kept["id"], span["span"]["dropped_transfers"]) == ("p4", 3)


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_a_download_uploads_as_the_same_transfers(server, graph, file_format):
    file = server.http.get(f"/v1/graphs/{graph['id']}/transfers", params={"format": file_format})
    again = server.upload(file.content, edge_label="flag", negatives="net")
    old, new = (server.get(f"/v1/graphs/{each['id']}/transfers") for each in (graph, again))
    assert new == old


def test_parts_are_shared_and_go_with_their_last_user(server):
    def parquet_files():
        return {path for path in server.stored_files() - before if path.suffix == ".parquet"}

    before = server.stored_files()
    base = server.upload("from,to,amount\nshared,x,1\nx,y,2")
    (first,) = parquet_files()
    twin = server.upload("from,to,amount\nshared,x,1\nx,y,2")
    day = server.upload("from,to,amount\ny,shared,3", base=base["id"])
    labelled = server.upload(labels="id,label\nx,1", base=day["id"])
    assert len(parquet_files()) == 2
    for each in (base, day, twin):
        server.http.delete(f"/v1/graphs/{each['id']}").raise_for_status()
    assert server.get(f"/v1/graphs/{labelled['id']}/transfers")["total"] == 3

    first.write_bytes(first.read_bytes()[:-9])
    refused = server.post_graph("from,to,amount\ny,x,4", base=labelled["id"])
    assert "damaged" in detail_of(refused, 503)
    server.http.delete(f"/v1/graphs/{labelled['id']}").raise_for_status()
    assert server.stored_files() <= before


def test_any_spelling_finds_an_account_and_answers_give_the_stored_one(server):
    stored = ["Jose\u0301", "A\xa0B", "0x" + 20 * "Ab"]
    other = ["Jos\xe9", "A B", "0x" + 20 * "ab"]

    def ring(names):
        return "from,to,amount\n{0},{1},5\n{1},{2},4\n{2},{0},3\nx,{0},1".format(*names)

    graph = server.upload(ring(stored), labels=f"id,label\n{other[2]},1")
    model = server.fit(graph, detector="oddball")
    edges = [{"source": other[0], "target": stored[1], "weight": 2}]
    for body in ({}, {"edges": edges, "explain": True}):
        answer = server.score(model["id"], other, **body)
        assert ([row["node"] for row in answer["scores"]], answer["unknown"]) == (stored, [])
    for name in (*stored, *other):
        server.http.get(f"/v1/models/{model['id']}/node", params={"id": name}).raise_for_status()

    later = server.upload(ring(other))
    scoring = server.create("scorings", model_id=model["id"], graph_id=later["id"])
    assert [row["node"] for row in server.scores(scoring, known=True)] == [other[2]]
