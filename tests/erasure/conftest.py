import shutil
from pathlib import Path

import pytest

from oddnodes.service import resources
from oddnodes.service.access import Call, Caller, Role
from oddnodes.service.context import Service
from oddnodes.service.erasure import job
from oddnodes.service.holds import NodesSpec
from oddnodes.service.tasks import run_task
from oddnodes.settings import Settings


def open_service(folder, **settings):
    places = {"data_dir": folder / "data", "models_dir": folder / "models", "database_url": None}
    return Service.open(Settings(**places | settings))


def as_admin(service):
    return Call(service, Caller("admin", Role.ADMIN))


def ask_to_erase(service, *nodes):
    return job.create(as_admin(service), NodesSpec(nodes=list(nodes)))


def finish(service, resource, *show):
    run_task(service, resource.id, 0, *show)
    service.store.tidy(resource.kind, resource.id)
    return resources.get_ready(service, resource.kind, resource.id)


def upload(service, edges, **fields):
    from oddnodes.service import graphs
    from oddnodes.service.specs import GraphSpec

    with graphs.receiving(service) as delivery:
        if edges:
            (delivery.folder / "edges").write_text(edges)
            delivery.file_names["edges"] = "edges.csv"
        return graphs.create(as_admin(service), GraphSpec(**fields), delivery)


@pytest.fixture
def format_1(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "store/format_1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "calls.jsonl").unlink()
    return open_service(tmp_path)
