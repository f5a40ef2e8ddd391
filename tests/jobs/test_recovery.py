import resource
import sqlite3
from contextlib import closing

import psutil
import pytest

from tests.api.problems import detail_of
from tests.servers import Server, eventually, run_command

EXPERIMENT = {"scenario": "mixed", "trials": 160, "seed": 3}


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("victim")) as server:
        yield server


@pytest.fixture(scope="module")
def undisturbed(victim):
    return victim.create("experiments", **EXPERIMENT)["results"]


def query(server, sql, *parameters):
    with closing(
        sqlite3.connect(server.folder / "data" / "oddnodes.db", isolation_level=None)
    ) as db:
        return db.execute(sql, parameters).fetchall()


def start_experiment(server, **changes):
    experiment = server.post("experiments", wait=0, **EXPERIMENT | changes).json()
    eventually(lambda: server.get(f"/v1/jobs/{experiment['id']}")["progress"] > 0)
    return experiment


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_an_experiment_resumes_without_redoing_trials(victim, undisturbed, end):
    experiment = start_experiment(victim)
    children = victim.job_processes()
    getattr(victim, end)()
    eventually(lambda: all(map(is_gone, children)))
    kept = query(victim, "SELECT count(*) FROM trials WHERE experiment_id = ?", experiment["id"])
    assert 0 < kept[0][0] < EXPERIMENT["trials"]
    query(
        victim,
        "CREATE TRIGGER no_trial_twice BEFORE INSERT ON trials WHEN EXISTS (SELECT 1 FROM trials"
        " WHERE experiment_id = NEW.experiment_id AND number = NEW.number)"
        " BEGIN SELECT RAISE(ABORT, 'run twice'); END",
    )
    victim.start()
    assert victim.finished(experiment).get("results") == undisturbed
    query(victim, "DROP TRIGGER no_trial_twice")


def test_a_killed_job_process_is_replaced(victim, undisturbed):
    experiment = start_experiment(victim)
    for child in victim.job_processes():
        child.kill()
    assert victim.finished(experiment)["results"] == undisturbed


def test_an_upload_passes_a_long_experiment_and_cancel_frees_the_worker(victim):
    experiment = start_experiment(victim, trials=10_000)
    graph = victim.upload("a,b\n")
    assert victim.get(f"/v1/jobs/{experiment['id']}")["progress"] < 1 / 16  # no batch has ended
    assert victim.http.post(f"/v1/jobs/{experiment['id']}/cancel").json()["status"] == "cancelled"
    victim.create("experiments", scenario="links", trials=1)
    assert victim.get(f"/v1/experiments/{experiment['id']}")["status"] == "cancelled"
    assert "already ready" in detail_of(victim.http.post(f"/v1/jobs/{graph['id']}/cancel"), 409)


@pytest.mark.parametrize(("attempts", "status"), [(2, "ready"), (3, "failed")])
def test_a_task_that_the_queue_let_fall_is_run_unless_it_kept_killing_its_worker(
    victim, attempts, status
):
    graph_id = victim.upload("a,b\nb,c\n")["id"]
    query(
        victim,
        "CREATE TRIGGER fall AFTER INSERT ON workflow_status WHEN NEW.workflow_uuid NOT LIKE '%+'"
        " BEGIN UPDATE workflow_status SET status = 'ERROR'"
        " WHERE workflow_uuid = NEW.workflow_uuid;"
        f" INSERT INTO attempts VALUES (substr(NEW.workflow_uuid, 1, 22), 0, {attempts}, 0); END",
    )
    model = victim.post("models", wait=0, graph_id=graph_id, detector="oddball").json()
    query(victim, "DROP TRIGGER fall")
    model = victim.finished(model)
    assert model["status"] == status and (status == "ready" or "died 3 times" in model["error"])


def test_scores_audit_and_accepted_uploads_survive_a_kill(victim, payment_files):
    model = victim.fit(victim.upload(**payment_files), detector="dnoda")
    scores = victim.scores(model)
    explained = victim.score(model["id"], [scores[0]["node"]], explain=True)
    accepted = victim.post_graph(**payment_files, wait=0).json()
    victim.kill()
    victim.start()
    (entry,) = victim.get("/v1/audit", action="score", resource_id=model["id"])["items"]
    assert entry["detail"]["scores"][0]["score"] == scores[0]["score"]
    assert victim.scores(model) == scores
    assert victim.score(model["id"], [scores[0]["node"]], explain=True) == explained
    assert victim.finished(accepted)["nodes"] == len(scores)
    eventually(lambda: not list(victim.folder.glob("data/incoming/*")))


def test_a_start_clears_what_a_kill_left_but_no_other_files(victim):
    victim.kill()
    abandoned, deleted, foreign = (
        victim.folder / place for place in ("data/incoming/g_1", "models/m_2", "models/m_3")
    )
    for folder in (abandoned, deleted, foreign):
        folder.mkdir(parents=True)
        (folder / "lock").touch()
    query(victim, "INSERT INTO discards (id, kind) VALUES ('m_2', 'models')")
    victim.start()
    assert [folder.exists() for folder in (abandoned, deleted, foreign)] == [False, False, True]


@pytest.mark.parametrize("state", ["damaged", "missing"])
def test_a_lost_model_file_is_a_clear_error(victim, state):
    model = victim.fit(victim.upload("a,b\nb,c\n"), detector="oddball")
    for file in (victim.folder / "models" / model["id"]).iterdir():
        file.write_bytes(file.read_bytes()[:-1] + b"?") if state == "damaged" else file.unlink()
    detail = detail_of(victim.http.post(f"/v1/models/{model['id']}/score", json={"nodes": []}), 503)
    assert model["id"] in detail and state in detail
    assert victim.http.put("/v1/names/prod", json={"model_id": model["id"]}).status_code == 503
    assert victim.http.delete(f"/v1/models/{model['id']}").status_code == 204


@pytest.mark.parametrize("rows", [300_000, 1_500_000], ids=["in the job", "in the upload"])
def test_no_room_on_disk_is_a_clear_error_and_leaves_no_file(victim, rows):
    victim.upload("a,b\n")
    files, unlimited = victim.stored_files(), resource.RLIM_INFINITY
    processes = [psutil.Process(victim.process.pid), *victim.job_processes()]
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (12 * 2**20, unlimited))
    edges = "".join(f"{row},{row + 1}\n" for row in range(rows))
    retry = {"Idempotency-Key": str(rows)}
    response = victim.post_graph(edges, headers=retry)
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert "disk is full" in detail_of(response, 507)
    eventually(lambda: victim.stored_files() <= files)
    assert victim.upload(edges, headers=retry)["edges"] == rows


def test_a_live_worker_can_be_neither_doubled_nor_recovered(victim):
    for command in (["worker"], ["recover", "local"]):
        assert "ODDNODES_WORKER_ID" in run_command(victim.folder, *command).stderr
