import shutil
import socket
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from oddnodes import machine
from oddnodes.errors import InvalidInputError, StorageError
from oddnodes.service import keys
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.audit import Entry
from oddnodes.store.resources import Resource

FORMAT_1 = Path(__file__).with_name("format_1")


def settings_in(folder, database_url=None):
    return Settings(
        data_dir=folder / "data", models_dir=folder / "models", database_url=database_url
    )


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def open_to_others(paths):
    return [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_all_that_a_server_stores_is_for_its_owner_alone(server, fusion):
    stored = [*server.folder.glob("data/**/*"), *server.folder.glob("models/**/*")]
    assert len(stored) > 10 and not open_to_others(stored)


def test_a_folder_that_was_there_before_becomes_private(tmp_path):
    (tmp_path / "new/data").mkdir(0o755, parents=True)
    shutil.copytree(FORMAT_1, tmp_path / "old")
    (tmp_path / "old/data/oddnodes.db").chmod(0o644)
    services = [Service.open(settings_in(tmp_path / name)) for name in ("new", "old")]
    databases = list(tmp_path.glob("*/data/oddnodes.db*"))
    assert len(databases) == 3 * len(services)
    assert not open_to_others([*databases, tmp_path / "new/data", tmp_path / "old/data/graphs"])


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "as in format 1"])
def test_another_database_is_refused_and_the_uploads_stay(tmp_path, recorded):
    store = Service.open(settings_in(tmp_path, f"sqlite:///{tmp_path}/elsewhere.db")).store
    upload = store.incoming.folder("g_" + "0" * 20)
    upload.mkdir(parents=True)
    (upload / "lock").touch()
    if not recorded:
        (tmp_path / "data/database-id").unlink()
    before = contents(tmp_path / "data")
    for command in (keys.list_all, Service.open):
        with pytest.raises(StorageError, match="ODDNODES_DATABASE_URL"):
            command(settings_in(tmp_path))
    assert contents(tmp_path / "data") == before


def test_a_listing_neither_creates_nor_migrates(tmp_path):
    assert keys.list_all(settings_in(tmp_path)) == [] and not contents(tmp_path)
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    before = contents(tmp_path)
    assert "monitor" in [key.name for key in keys.list_all(settings_in(tmp_path))]
    assert before.items() <= contents(tmp_path).items()


def test_a_database_that_cannot_serve_is_named_with_the_cause(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE alembic_version (version_num)")
    with pytest.raises(StorageError, match="another program"):
        Service.open(settings_in(tmp_path, f"sqlite:///{tmp_path}/other.db"))
    with socket.socket() as unanswered, pytest.raises(StorageError, match="refused") as refusal:
        unanswered.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hidden@127.0.0.1:{unanswered.getsockname()[1]}/aml"
        Service.open(settings_in(tmp_path, url))
    assert "hidden" not in str(refusal.value)
    with pytest.raises(InvalidInputError, match="postgresql://"):
        Service.open(settings_in(tmp_path, "localhost"))


def test_attempts_are_counted_until_the_job_gets_further(tmp_path):
    store = Service.open(settings_in(tmp_path)).store
    entry = Entry("test", "create", "m_1", {})
    store.resources.add(Resource("m_1", "models", "test", {}), set(), entry, lambda _: None)
    assert [store.attempts.begin("m_1", task) for task in (0, 0, 0, 1)] == [1, 2, 3, 1]
    store.resources.advance("m_1", 0.5, "fitting")
    assert [store.attempts.begin("m_1", 0) for _ in range(2)] == [2, 3]
    store.attempts.forget("m_1", 0)
    assert (store.attempts.begin("m_1", 0), store.attempts.begin("m_2", 0)) == (1, 0)


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/pod/app\n", {"pod/app/memory.max": "max\n", "pod/memory.max": "1000\n"}),
        ("5:cpu:/a\n4:memory:/docker/a\n", {"memory/memory.limit_in_bytes": "1000\n"}),
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_memory_limit_is_found(tmp_path, groups, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(machine.memory_quotas(tmp_path)) == [1000]
