"""Two replicas and a worker, each in a folder of its own, on Postgres and S3. In order."""

import io
import math
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from oddnodes.errors import ConflictError, StorageError, UnavailableError
from oddnodes.jobs.worker import claim
from oddnodes.service import keys, named_files, operations, retention
from oddnodes.service.access import Role
from oddnodes.service.context import Service
from oddnodes.service.monitoring.replica import replica_of
from oddnodes.settings import Settings
from oddnodes.store.files import key_of
from oddnodes.store.postgres_locks import _number
from tests.erasure.conftest import ask_to_erase, finish, open_service, upload
from tests.erasure.traces import traces
from tests.monitors import Monitor, as_calls, as_file, bank_table, without_owner
from tests.postgres import running_postgres
from tests.s3 import running_s3
from tests.servers import Process, Server, eventually, run_command

OWN, EXPORTS = "s3://bank/shared/own", "s3://bank/shared"
ERASED = "Dormant-4711"
TIMELINE = {"detector": "timeline", "options": {"trees": 10}}


@pytest.fixture(scope="module")
def s3():
    with running_s3() as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, s3):
    folder = tmp_path_factory.mktemp("site")
    with running_postgres() as postgres, ExitStack() as running, ThreadPoolExecutor() as pool:
        shared = {
            "database_url": postgres.url,
            "storage_url": OWN,
            "import_url": EXPORTS,
            "storage_timeout_seconds": 3,
            "checkpoint_transfers": 100,
        }
        small = shared | {"storage_cache_bytes": 1000}
        worker = running.enter_context(Process(folder / "worker", "worker", **small))
        starting = [
            pool.submit(Server, folder / name, "--no-worker", **settings)
            for name, settings in (("first", shared), ("second", small))
        ]
        first, second = (running.enter_context(one.result()) for one in starting)
        yield SimpleNamespace(**locals())
        for machine in (worker, first, second):
            machine.kill()


@pytest.fixture(scope="module")
def bank():
    table = bank_table(people=80, days=40, seed=1)
    idle = table.head(1).with_columns(transfer_id=pl.lit("idle"), source=pl.lit(ERASED))
    return pl.concat([idle, table[:-300]]), as_calls(table[-300:])


@pytest.fixture(scope="module")
def monitor(site, bank):
    model = site.second.fit(upload_in_two(site.first, bank[0]), **TIMELINE)
    return Monitor(site.first, model_id=model["id"])


def upload_in_two(server, table):
    base = server.upload(as_file(table[:-200]))
    return server.upload(as_file(table[-250:]), base=base["id"])


def join(site, folder, **settings):
    """One more machine, inside this process."""
    return closing(open_service(folder, **site.shared | settings))


def name_files(server, path="/v1/graphs", http=None, **parts):
    fields = [(part, (None, url)) for part, urls in parts.items() for url in urls.split()]
    return (http or server.http).post(path, params={"wait": 600}, files=fields)


def test_machines_that_share_no_folder_answer_as_one_machine(site, s3, bank, monitor, server):
    history, feed = bank
    model = server.fit(upload_in_two(server, history), **TIMELINE)
    alone = Monitor(server, model_id=model["id"])
    assert site.second.scores({"kind": "models", "id": monitor.created["model_id"]}) == (
        server.scores(model)
    )
    for turn, replica in enumerate((site.first, site.second) * 3):
        batch = feed[50 * turn :][:50]
        answer, expected = monitor.send(batch, replica), alone.send(batch)
        assert without_owner(answer, monitor.id[3:]) == without_owner(expected, alone.id[3:])
    query = f"SELECT checkpoints FROM monitors WHERE monitor_id = '{monitor.id}'"
    eventually(lambda: site.postgres.execute(query)[0][0] >= 2)
    eventually(lambda: not s3.keys("shared/own/incoming"))
    for cache in (site.second.folder / "data/s3-cache", site.worker.folder / "data/s3-cache"):
        eventually(lambda cache=cache: bytes_in(cache) <= 1000)
    assert not [*site.folder.glob("*/models"), *site.folder.glob("*/data/parts")]


def bytes_in(folder):
    with suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return math.inf


def test_an_upload_may_name_files_under_the_allowed_prefix(site, s3):
    first, day = site.first, io.BytesIO()
    pl.DataFrame({"source": ["c"], "target": ["d"]}).write_parquet(day)
    for key, content in {
        "shared/days/1 é%41.csv": b"source,target\na,b\nb,c\n",
        "shared/days/2.parquet": day.getvalue(),
        "shared/days/_SUCCESS": b"done",
        "shared/labels.csv": b"account,label\na,1\n",
        "shared/hive/day=1/0.csv": b"source,target\na,b\n",
        "shared-secret/x.csv": b"source,target\nx,y\n",
    }.items():
        s3.client.put(key, content)
    s3.make_folder("shared/days")
    graph = name_files(first, edges=f"{EXPORTS}/days/", labels=f"{EXPORTS}/labels.csv").json()
    assert (graph["transactions"], graph["nodes"], graph["positives"]) == (3, 4, 1)
    assert name_files(first, "/v1/graphs/preview", edges=f"{EXPORTS}/days/2.parquet").json()["rows"]
    assert site.postgres.execute(
        "SELECT 1 FROM audit WHERE action = 'read' AND detail::text LIKE '%days/2.parquet%'"
    )
    part = next(key for key in s3.keys("shared/own") if key.endswith(".parquet"))
    for url, status in {
        f"{OWN}/{part}": 403,
        f"{OWN}/parts/": 403,
        f"{EXPORTS}//own/{part}": 403,
        f"{EXPORTS}/days/../own/{part}": 403,
        f"{EXPORTS}-secret/x.csv": 403,
        "s3://other/shared/labels.csv": 403,
        f"{EXPORTS}/%2e%2e/shared-secret/x.csv": 422,
        f"{EXPORTS}/absent.csv": 422,
        f"{EXPORTS}/days/_SUCCESS": 422,
        f"{EXPORTS}/hive/": 422,
    }.items():
        assert name_files(first, edges=url).status_code == status, url


def test_only_an_admin_may_name_a_monitors_files(site, s3, monitor, tmp_path):
    s3.client.put("shared/reports.csv", b"account,label\nAC0000001,1\n")
    with join(site, tmp_path) as service:
        analyst = site.first.client(keys.add(service, "maria", Role.ANALYST))
    path, url = f"{monitor.path}/labels", f"{EXPORTS}/reports.csv"
    assert name_files(site.first, path, analyst, labels=url).status_code == 403
    assert name_files(site.first, path, labels=url).json()["labels"] == 1


def test_jobs_outlast_an_outage_and_calls_are_told_to_retry(site, s3, monitor):
    first, second = site.first, site.second
    doomed = first.upload("source,target\nx,y\n")
    s3.client.put("shared/changing.csv", b"source,target\na,b\n")
    site.worker.process.send_signal(signal.SIGSTOP)
    reading = first.post_graph("source,target\np,q\n", wait=0).json()
    named = first.http.post("/v1/graphs?wait=0", data={"edges": f"{EXPORTS}/changing.csv"}).json()
    writing = first.post("experiments", wait=0, scenario="links", trials=1).json()
    s3.client.put("shared/changing.csv", b"source,target\nc,d\n")
    with s3.suspended():
        site.worker.process.send_signal(signal.SIGCONT)
        edges = f"/v1/graphs/{monitor.created['graph_id']}/edges"
        uncached = site.pool.submit(second.http.get, edges)  # the replicas time out together
        for refused in (first.post_graph("a,b\n"), first.http.get("/ready")):
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert refused.json()["type"] == "urn:oddnodes:storage-unavailable"
        assert first.http.delete(f"/v1/graphs/{doomed['id']}").status_code == 204
        eventually(lambda: list(site.worker.folder.glob("data/s3-scratch/*/draft")))
        assert uncached.result().status_code == 503
        assert {first.get(f"/v1/jobs/{job['id']}")["status"] for job in (reading, writing)} == {
            "running"
        }
    assert [first.finished(job)["status"] for job in (reading, writing)] == ["ready"] * 2
    assert "has changed" in first.finished(named)["error"]
    eventually(lambda: not s3.keys(f"shared/own/graphs/{doomed['id']}"))
    eventually(lambda: all(one.http.get("/ready").is_success for one in (first, second)))


def test_an_erasure_waits_for_a_backup_and_reaches_every_cache(site, s3, bank, monitor, tmp_path):
    first, feed = site.first, bank[1]
    first.get(f"/v1/graphs/{monitor.created['graph_id']}/transfers", node=ERASED)
    assert traces(first.folder / "data/s3-cache", ERASED)
    with join(site, tmp_path / "backer") as service, service.store.backup_locks.holding():
        erasure = first.post("erasures", nodes=[ERASED], wait=0).json()
        stage = ("waiting for a backup", "failed")
        eventually(lambda: first.get(f"/v1/jobs/{erasure['id']}")["stage"] in stage)
        assert traces(s3.download("shared/own", tmp_path / "during"), ERASED)
    assert first.finished(erasure)["found"] == 1
    assert not traces(s3.download("shared/own", tmp_path / "after"), ERASED)
    eventually(lambda: not traces(site.folder, ERASED), 60)
    assert monitor.send(feed[:5], site.second) == monitor.send(feed[:5], first)


def holders(lock):
    return f"FROM pg_locks WHERE locktype = 'advisory' AND objid = {_number(lock) % 2**32}"


def test_one_admin_key_and_one_worker_of_an_id_serve_all_folders(site, tmp_path):
    with join(site, tmp_path / "a") as one, join(site, tmp_path / "b") as other:
        key = keys.ensure_admin_key(one).read_text().strip()
        assert keys.ensure_admin_key(other) is None
        assert keys.ensure_admin_key(one).read_text().strip() == key
        assert site.second.client(key).get("/v1/graphs").status_code == 200
        with one.store.locks.take("any") as lock:
            assert other.store.locks.try_take("any") is None
            for name in ("any", "workers/local"):
                site.postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) {holders(name)}")
            for _ in range(2):
                with pytest.raises(UnavailableError):
                    lock.check()
        eventually(lambda: site.postgres.execute(f"SELECT 1 {holders('workers/local')}"))
        with pytest.raises(ConflictError, match="is running"):
            claim(other.store, "local")


def test_a_backup_restores_into_another_prefix(site, bank, monitor, tmp_path):
    site.worker.kill()
    queued = site.first.post_graph("source,target\nlate,comer\n", wait=0).json()
    settings = Settings(data_dir=tmp_path / "elsewhere", **site.shared)
    made = operations.back_up(settings, folder := tmp_path / "backup")
    assert not made.damaged
    site.postgres.execute("CREATE DATABASE restored")
    url = site.postgres.url.removesuffix("postgres") + "restored"
    subprocess.run(["pg_restore", "--dbname", url, made.database], check=True)
    restored = {"database_url": url, "storage_url": "s3://bank/restored"}
    with pytest.raises(StorageError, match="restored backup"):
        open_service(folder, database_url=url, storage_url=OWN)
    with pytest.raises(StorageError, match="would remove its newer files"):
        operations.move_to_bucket(
            Settings(data_dir=folder / "data", database_url=url, storage_url=OWN)
        )
    assert run_command(folder, "move-to-bucket", **restored).stdout.startswith("Files moved")
    with closing(open_service(tmp_path / "new", **restored)) as service:
        assert finish(service, SimpleNamespace(**queued)).summary["nodes"] == 2
        assert replica_of(service, monitor.id).candidates([bank[1][-1]["id"]])


def test_a_folder_of_format_1_moves_and_its_database_then_needs_that_bucket(s3, tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    url, files = "s3://bank/moved", {path.name for path in tmp_path.rglob("*.joblib")}
    with pytest.raises(StorageError, match="move-to-bucket"):
        open_service(tmp_path, storage_url=url)
    places = {"data_dir": tmp_path / "data", "models_dir": tmp_path / "models"}
    settings = Settings(**places, database_url=None, storage_url=url)
    assert not operations.move_to_bucket(settings).incomplete
    assert operations.move_to_bucket(settings).files == 0
    assert not list(tmp_path.rglob("*.joblib"))
    assert files and files <= {Path(key).name for key in s3.keys("moved")}
    store = Service.open(settings).store
    for resource in store.erasures.resources():
        store.graphs.verify(resource)
    for wrong in (None, "s3://bank/other"):
        with pytest.raises(StorageError, match=f"keeps its files in {url}"):
            open_service(tmp_path, storage_url=wrong)
    with pytest.raises(StorageError, match="belongs with another database"):
        open_service(tmp_path / "another", storage_url=url)
    with (
        pytest.raises(StorageError, match="s3://absent cannot be used"),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        open_service(tmp_path / "another", storage_url="s3://absent")


def test_damage_expiry_and_abandoned_uploads(s3, tmp_path, monkeypatch):
    service = open_service(tmp_path, storage_url="s3://bank/alone", keep_jobs_days=1e-9)
    store, graph = service.store, finish(service, upload(service, "source,target\na,b\n"))
    store.files.path(graph, "graph").write_bytes(b"torn")
    store.graphs.verify(graph)
    store.files.path(graph, "graph").unlink()
    s3.client.put(f"alone/{key_of(graph, 'graph')}", b"torn")
    with pytest.raises(StorageError, match="damaged"):
        store.graphs.verify(graph)
    retention.expire(service)
    assert s3.keys("alone") == {"database-id"} and not list(tmp_path.glob("data/s3-cache/*/*"))

    waiting = ask_to_erase(service, "a")
    s3.make_folder("alone/incoming")
    s3.client.put("alone/incoming/g_unaccepted/edges", b"a,b\n")
    assert (
        len(open_service(tmp_path, storage_url="s3://bank/alone").store.storage.keys_in("incoming"))
        == 2
    )
    monkeypatch.setattr("oddnodes.store.s3.incoming._ABANDONED_AFTER", timedelta(seconds=-5))
    open_service(tmp_path, storage_url="s3://bank/alone")
    assert s3.keys("alone/incoming") == {"alone/incoming", f"{waiting.id}/stand-ins"}


def test_an_outage_is_seen_where_files_are_only_named(s3, tmp_path):
    service = open_service(tmp_path, import_url=EXPORTS, storage_timeout_seconds=0.2)
    with s3.suspended(), pytest.raises(UnavailableError):
        named_files.check_store(service)


@pytest.mark.parametrize(
    "urls",
    [
        {"storage_url": "/mnt/files"},
        {"storage_url": "s3://bank/a/../b"},
        {"storage_url": "s3://bank/own/", "import_url": "s3://bank/own/parts"},
    ],
)
def test_a_wrong_url_is_refused(urls):
    with pytest.raises(ValueError, match=list(urls)[-1]):
        Settings(**urls)


def test_by_default_no_file_may_be_named(server):
    assert "ODDNODES_IMPORT_URL" in name_files(server, edges=f"{EXPORTS}/a.csv").json()["detail"]
