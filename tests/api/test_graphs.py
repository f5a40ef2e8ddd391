import socket
from pathlib import Path

import pytest

from tests.api.problems import detail_of
from tests.servers import KEY, eventually

TRIANGLE = "source,target,amount\na,b,100\na,b,5\nb,c,7\nc,a,1\nc,c,2\n"
COUNTS = ("nodes", "edges", "transactions", "total_weight", "self_loops", "labelled", "positives")


def test_an_upload_is_counted(server):
    graph = server.upload(TRIANGLE, features="id,age\na,3\nd,4\n", labels="id,label\na,1\nb,0\n")
    assert [graph[count] for count in COUNTS] == [4, 4, 5, 115, 1, 2, 1]
    assert (graph["status"], graph["progress"], graph["features"]) == ("ready", 1, 1)
    assert server.get(f"/v1/graphs/{graph['id']}") == graph
    assert server.get("/v1/graphs", limit=1)["items"] == [graph]


def test_the_export_guards_formulas_and_reads_back_as_the_same_graph(server):
    graph = server.upload('source,target,amount\n=1+1,"a,b",2.5\n=1+1,"a,b",1\n-7,007,3\n')
    exported = server.http.get(f"/v1/graphs/{graph['id']}/edges").text
    assert exported == 'source,target,weight,count\n-7,007,3.0,1\n\'=1+1,"a,b",3.5,2\n'
    assert server.http.get(f"/v1/graphs/{server.upload(exported)['id']}/edges").text == exported


def test_statistics_describe_the_graph(server):
    statistics = server.get(f"/v1/graphs/{server.upload(TRIANGLE)['id']}/statistics")
    assert (statistics["nodes"], statistics["mean_clustering"]) == (3, 1)


def test_bad_input_names_its_line_and_leaves_nothing_behind(server):
    files, graphs = server.stored_files(), server.get("/v1/graphs")["total"]
    detail = detail_of(server.post_graph("source,target\na,b\n8.1E+14,c\n"), 422)
    assert "edges.csv" in detail and "line 3" in detail
    assert (server.stored_files(), server.get("/v1/graphs")["total"]) == (files, graphs)


def test_a_failure_that_nobody_waited_for_is_kept_with_its_cause(server):
    accepted = server.post_graph("source,target\na,b\n8.1E+14,c\n", wait=0)
    assert accepted.status_code == 202
    graph = server.finished(accepted.json())
    assert graph["status"] == "failed" and "line 3" in graph["error"]
    assert "failed" in detail_of(server.post("models", graph_id=graph["id"]), 409)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"labels": "id,label\na,1\n"}, "edges"),
        ({"edges": TRIANGLE, "wieght": "amount"}, "wieght"),
        ({"edges": TRIANGLE, "directed": "maybe"}, "directed"),
        ({"edges": ""}, "edges.csv"),
    ],
)
def test_a_wrong_form_names_the_part(server, parts, named):
    assert named in detail_of(server.post_graph(**parts), 422)


def test_a_body_without_its_closing_boundary_is_not_taken_for_whole(server):
    body = (
        '--b\r\nContent-Disposition: form-data; name="edges"; filename="e"\r\n\r\na,b\n\r\n--b\r\n'
    )
    body += 'Content-Disposition: form-data; name="labels"; filename="l"\r\n\r\na,1\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "cut off" in detail_of(
        server.http.post("/v1/graphs", content=body, headers=headers), 422
    )


def test_a_client_that_hangs_up_leaves_nothing_behind(server):
    files = server.stored_files()
    with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
        connection.sendall(
            f"POST /v1/graphs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 99000000\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="edges"; filename="e"\r\n\r\n'.encode()
            + b"a,b\n" * 2_000_000
        )
        eventually(lambda: len(server.stored_files() - files) > 1)
    eventually(lambda: server.stored_files() == files)
    still_open = Path(f"/proc/{server.process.pid}/fd").glob("*")
    assert not [fd for fd in still_open if "/incoming/" in str(fd.resolve()) and fd.stat().st_size]


def test_a_base_graph_is_extended_and_left_as_it_was(server):
    base = server.upload(TRIANGLE, labels="id,label\na,0\nb,0\n")
    later = server.upload("source,target,amount\na,b,1\nc,d,9\n", base=base["id"])
    corrected = server.upload(labels="id,label\na,1\n", base=later["id"])
    assert [corrected[count] for count in COUNTS] == [4, 5, 7, 125, 1, 2, 1]
    assert server.get(f"/v1/graphs/{base['id']}") == base
    assert server.http.delete(f"/v1/graphs/{base['id']}").status_code == 204
    assert server.http.get(f"/v1/graphs/{later['id']}/edges").text.count("\n") == 6


def test_a_retried_upload_returns_the_first_graph(server):
    retry = {"Idempotency-Key": "monday"}
    first = server.upload(TRIANGLE, headers=retry)
    files = server.stored_files()
    assert server.upload(TRIANGLE, headers=retry) == first
    assert first["id"] in detail_of(server.post_graph(TRIANGLE + "a,c,1\n", headers=retry), 409)
    assert server.stored_files() <= files


def test_delete_waits_for_dependents_and_then_clears_the_disk(server):
    files = server.stored_files()
    graph = server.upload(TRIANGLE)
    model = server.fit(graph, detector="oddball")
    assert model["id"] in detail_of(server.http.delete(f"/v1/graphs/{graph['id']}"), 409)
    assert server.http.delete(f"/v1/models/{model['id']}").status_code == 204
    assert server.http.delete(f"/v1/graphs/{graph['id']}").status_code == 204
    assert graph["id"] in detail_of(server.http.get(f"/v1/graphs/{graph['id']}"), 404)
    assert server.stored_files() <= files
