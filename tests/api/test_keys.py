import re
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.api.problems import detail_of
from tests.servers import KEY, Server, run_command

OPEN = {"/health", "/ready"}


@pytest.fixture(scope="module")
def operations(server):
    paths = server.client(None).get("/openapi.json").json()["paths"]
    return [(method, re.sub(r"{\w+}", "x", path)) for path in paths for method in paths[path]]


def add_key(server, name, *options):
    return run_command(server.folder, "keys", "add", name, *options).stdout.strip()


@pytest.mark.parametrize("key", [None, "wrong"])
def test_without_a_valid_key_only_the_probes_answer(server, operations, key):
    client = server.client(key)
    statuses = {(m, path): client.request(m, path).status_code for m, path in operations}
    assert statuses == {(m, path): 200 if path in OPEN else 401 for m, path in operations}


def test_a_key_is_stored_hashed_and_stops_working_once_revoked(server):
    key = add_key(server, "ops", "--role", "admin")
    assert server.client(key).delete("/v1/graphs/x").status_code == 404
    assert all(key.encode() not in path.read_bytes() for path in server.folder.glob("data/*.db*"))
    assert "already" in run_command(server.folder, "keys", "add", "ops").stderr
    run_command(server.folder, "keys", "revoke", "ops")
    assert "revoked" in detail_of(server.client(key).get("/v1/graphs"), 401)
    assert re.search(r"ops\tadmin\t.*revoked", run_command(server.folder, "keys", "list").stdout)


def test_a_basic_password_opens_pages_but_cannot_write(server):
    browser = server.client(None)
    challenge = browser.get("/", headers={"Accept": "text/html"}).headers["www-authenticate"]
    assert challenge.startswith("Basic")
    assert browser.get("/v1/graphs", auth=("anyone", KEY)).status_code == 200
    assert browser.delete("/v1/graphs/x", auth=("anyone", KEY)).status_code == 401


def test_the_first_start_writes_a_private_key_that_stays_out_of_the_log(tmp_path):
    with Server(tmp_path, "--no-worker", api_key="") as server:
        file = tmp_path / "data" / "api-key"
        key = file.read_text().strip()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        server.stop()
        server.start()
        assert server.client(key).get("/v1/graphs").status_code == 200
        assert server.http.get("/v1/graphs").status_code == 401
        assert key not in server.log


def test_the_log_holds_no_node_ids(server):
    model = server.fit(server.upload("source,target\nsecret-1,secret-2\n"), detector="oddball")
    server.score(model["id"], ["secret-1", "secret-3"], explain=True)
    server.post_graph("source,target,amount\nsecret-1,secret-2,secret-4\n")
    with closing(sqlite3.connect(server.folder / "data/oddnodes.db", isolation_level=None)) as db:
        db.execute(
            "CREATE TRIGGER fault BEFORE UPDATE ON resources WHEN NEW.status = 'ready'"
            " BEGIN SELECT RAISE(ABORT, 'secret-5'); END"
        )
        failed = server.post_graph("source,target\nsecret-6,secret-7\n")
        db.execute("DROP TRIGGER fault")
    assert "Unexpected IntegrityError" in detail_of(failed, 500)
    assert "Unexpected IntegrityError" in server.log
    assert "secret" not in server.log + failed.text and KEY not in server.log
