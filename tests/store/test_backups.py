import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from oddnodes.errors import InvalidInputError
from oddnodes.settings import Settings
from oddnodes.store import backups
from tests.servers import Server, eventually
from tests.store.recorded import assert_holds, recorded_calls

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def settings(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "live")
    return Settings(data_dir=folder / "data", models_dir=folder / "models", database_url=None)


def test_a_backup_is_whole_though_everything_is_deleted_meanwhile(tmp_path, settings, monkeypatch):
    copy_database, copied = backups._copy_sqlite, threading.Event()

    def keep_looking_up():
        while not copied.is_set():
            live.score("prod", ["person-041"])

    def copy_then_delete_everything(*arguments):
        rows = copy_database(*arguments)
        copied.set()
        look_ups.result()
        for job in live.get("/v1/jobs")["items"]:  # newest first, so dependents go first
            assert live.http.delete(f"/v1/{job['kind']}/{job['id']}").status_code == 204
        return rows

    monkeypatch.setattr(backups, "_copy_sqlite", copy_then_delete_everything)
    with Server(tmp_path / "live", "--no-worker") as live, ThreadPoolExecutor(1) as caller:
        upload = live.post_graph("a,b\n", wait=0).json()
        live.score("prod", ["person-041"])
        look_ups = caller.submit(keep_looking_up)
        try:
            made = backups.back_up(settings, tmp_path / "copy")
        finally:
            copied.set()
        eventually(lambda: not live.stored_files())
    assert not made.damaged
    assert (tmp_path / "copy/data/incoming" / upload["id"] / "edges").read_text() == "a,b\n"
    with Server(tmp_path / "copy", "--no-worker") as restored:
        assert restored.get("/v1/jobs")["total"] == made.resources
        for call in recorded_calls(FORMAT_1, "GET"):
            response = restored.http.get(call["path"])
            answer = response.text if isinstance(call["answer"], str) else response.json()
            assert_holds(answer, call["answer"], call["path"])


def test_a_backup_names_what_was_damaged_and_overwrites_nothing(tmp_path, settings):
    damaged = next(settings.models_dir.glob("*/*.joblib"))
    damaged.write_bytes(b"?")
    assert backups.back_up(settings, tmp_path / "copy").damaged == [damaged.parent.name]
    with pytest.raises(InvalidInputError, match="not an empty folder"):
        backups.back_up(settings, tmp_path / "copy")
