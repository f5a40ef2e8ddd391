"""One server behind a root path, with short patience, on the stored models of format 1."""

import base64
import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.api.problems import detail_of
from tests.servers import KEY, Server, eventually


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stalls")
    shutil.copytree(Path(__file__).parents[1] / "store/format_1", folder, dirs_exist_ok=True)
    with closing(sqlite3.connect(folder / "data/oddnodes.db")) as database, database:
        database.execute("DELETE FROM names")  # or the server would load every detector
    settings = {"root_path": "/aml/", "stall_seconds": 1, "look_up_timeout_seconds": 2}
    with Server(folder, "--no-worker", api_key=f"{KEY}\n", **settings) as server:
        yield server


@pytest.fixture(scope="module")
def look_up(api):
    model = api.get("/v1/models", status="ready")["items"][0]["id"]
    return lambda **body: api.http.post(f"/v1/models/{model}/score", json={"nodes": ["a"]} | body)


def database_of(server):
    return closing(sqlite3.connect(server.folder / "data/oddnodes.db", isolation_level=None))


def connect(server, sent):
    connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)
    connection.sendall(sent.encode())
    return connection


def read_to_end(connection):
    with connection, connection.makefile("rb") as answer, suppress(ConnectionResetError):
        return answer.read()
    return b""


def test_a_locked_database_refuses_look_ups_and_stops_nothing_else(api, look_up):
    assert look_up().status_code == 200
    with database_of(api) as database:
        database.execute("BEGIN IMMEDIATE")
        refused = look_up()
        assert "not available" in detail_of(refused, 503)
        assert refused.json()["type"] == "urn:oddnodes:database-unavailable"
        assert refused.headers["retry-after"] == "1"
        statuses = [api.http.get(path).status_code for path in ("/health", "/metrics", "/ready")]
        assert statuses == [200, 200, 503]
    eventually(lambda: look_up().is_success and api.http.get("/ready").is_success)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"features": {str(node): [[]] * 100 for node in range(3000)}}, "features.0"),
        ({"features": {str(node): [[]] * 200 for node in range(3000)}}, "Send less"),
        ({"nodes": ["x" * 2_000_000]}, "nodes[0]"),
        ({"x" * 2_000_000: 1}, "no such field"),
        (dict.fromkeys(map(str, range(30_000))), "30,000 faults"),
    ],
    ids=["lists", "more lists", "id", "field", "fields"],
)
def test_a_huge_malformed_body_gets_a_short_answer(look_up, body, named):
    detail = detail_of(look_up(**body), 422)
    assert named in detail and len(detail) < 1000


def test_an_unexpected_error_is_logged_without_its_message(api, look_up):
    with database_of(api) as database:
        database.execute(
            "CREATE TRIGGER fault BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'secret-1'); END"
        )
        failed = look_up(nodes=["secret-2"])
        database.execute("DROP TRIGGER fault")
    assert "Unexpected IntegrityError" in detail_of(failed, 500)
    assert "Unexpected IntegrityError" in api.log and "store/audit.py" in api.log
    assert all(secret not in api.log + failed.text for secret in ("secret", KEY))


def test_stalled_connections_are_closed_and_their_files_removed(api):
    before = api.stored_files()
    upload = (
        f"POST /v1/graphs HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 9999\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
    )
    stalled = [connect(api, sent) for sent in ("", "GET /health HTTP/1.1\r\nHo", upload)]
    eventually(lambda: api.stored_files() > before)
    assert [read_to_end(connection) for connection in stalled] == [b""] * 3
    eventually(lambda: api.stored_files() == before)


def test_endless_headers_are_refused(api):
    answer = read_to_end(connect(api, "GET /health HTTP/1.1\r\nX: " + "x" * 132_000))
    assert answer.startswith(b"HTTP/1.1 400")


def test_links_carry_the_root_path_whether_or_not_the_proxy_strips_it(api):
    graph = api.get("/aml/v1/graphs/")["items"][0]
    assert graph == api.get("/v1/graphs")["items"][0]
    assert list(graph)[:2] == ["id", "report"]
    assert f'href="{graph["report"]}"' in api.http.get("/aml").text
    assert graph["report"].startswith("/aml/v1/graphs/")
    assert api.post_graph("a,b\n", wait=0).headers["location"].startswith("/aml/v1/graphs/")
    script = "/aml/static-offline-docs/swagger-ui-bundle.js"
    assert script in api.client(None).get("/docs").text
    assert api.client(None).get(script.removeprefix("/aml")).status_code == 200


def test_ordinary_clients_are_understood(api):
    def challenges(**headers):
        answer = api.client(None).get("/v1/graphs", headers=headers)
        return [each.split()[0] for each in answer.headers.get_list("www-authenticate")]

    assert challenges() == ["Basic", "Bearer"]
    assert challenges(**{"Sec-Fetch-Dest": "empty"}) == ["Bearer"]
    password = base64.b64encode(f"anyone:{KEY}".encode()).decode()
    assert challenges(Authorization=f"Basic {password}") == []
    refusal = api.client(None).post("/v1/graphs", auth=("anyone", KEY))
    assert "password it only reads" in refusal.json()["detail"]
    assert api.http.patch("/v1/graphs").headers["allow"] == "GET, HEAD, POST"
    form = '--Ab\r\nContent-Disposition: form-data; name="edges"; filename="e"\r\n\r\na,b\r\n--Ab--'
    headers = {"Content-Type": "Multipart/Form-Data; boundary=Ab"}
    assert api.http.post("/v1/graphs?wait=0", content=form, headers=headers).status_code == 202


def test_a_page_of_the_audit_trail_is_whole_across_its_batches(api, look_up):
    for number in range(3):
        look_up(nodes=[f"{number}-{place:0500}" for place in range(1500)]).raise_for_status()
    page = api.get("/v1/audit", action="score", limit=3)["items"]
    assert [entry["detail"]["unknown"][-1][0] for entry in page] == ["2", "1", "0"]
    assert api.get("/v1/audit", action="score", limit=2, before=page[0]["id"])["items"] == page[1:]


def test_a_stop_gives_waiting_callers_their_jobs(api):
    queued = api.get("/v1/jobs")["total"]
    with ThreadPoolExecutor(1) as caller:
        waiting = caller.submit(api.post_graph, "a,b\n")
        eventually(lambda: api.get("/v1/jobs")["total"] > queued)
        api.stop()
    assert waiting.result().status_code == 202 and waiting.result().json()["status"] == "queued"
