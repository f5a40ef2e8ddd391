"""Real oddnodes processes, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil

COMMAND = str(Path(sys.executable).with_name("oddnodes"))
KEY = "key-for-tests"


def environment(folder, **settings):
    settings = {
        "data_dir": folder / "data",
        "models_dir": folder / "models",
        "api_key": KEY,
        "look_up_timeout_seconds": 30,  # a busy test machine is no outage
    } | settings
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("ODDNODES_")
    }
    return inherited | {f"ODDNODES_{name.upper()}": str(value) for name, value in settings.items()}


def run_command(folder, *arguments, **settings):
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(folder, **settings),
        cwd=folder,
        capture_output=True,
        text=True,
    )


def eventually(condition, seconds=300):
    """The first true value of `condition()`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


class Process:
    def __init__(self, folder, *arguments, prefix=(), **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._command = [*prefix, COMMAND, *arguments]
        self.environment = environment(self.folder, **settings)
        self.start()

    def start(self):
        self._log = self.folder / f"{time.monotonic_ns()}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )

    @property
    def log(self):
        return self._log.read_text()

    def wait_for_log(self, pattern):
        def found():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log)

        return eventually(found)

    def job_processes(self):
        children = psutil.Process(self.process.pid).children()
        return [
            child
            for child in children
            if child.status() != psutil.STATUS_ZOMBIE and "spawn_main" in " ".join(child.cmdline())
        ]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Process):
    def __init__(self, folder, *arguments, **settings):
        super().__init__(folder, "serve", "--port", "0", *arguments, **settings)

    def start(self):
        super().start()
        self.url = self.wait_for_log(r"Serving on (\S+)")[1]
        self.http = self.client(KEY)

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=700, trust_env=False)

    def get(self, path, **query):
        return _body(self.http.get(path, params=query), 200)

    def post_graph(self, edges=None, *, wait=600, headers=None, **parts):
        """A file part is a Path, or the file's content."""
        parts["edges"] = edges
        with ExitStack() as opened:
            files = {
                part: (file.name, opened.enter_context(file.open("rb")))
                if isinstance(file, Path)
                else (f"{part}.csv", file)
                for part in ("edges", "features", "labels")
                if (file := parts.pop(part, None)) is not None
            }
            return self.http.post(
                "/v1/graphs", params={"wait": wait}, files=files, data=parts, headers=headers
            )

    def upload(self, edges=None, **parts):
        return self._ready(self.post_graph(edges, **parts))

    def post(self, collection, *, wait=600, headers=None, **body):
        return self.http.post(
            f"/v1/{collection}", params={"wait": wait}, json=body, headers=headers
        )

    def create(self, collection, **body):
        return self._ready(self.post(collection, **body))

    def fit(self, graph, **body):
        return self.create("models", graph_id=graph["id"], **body)

    def finished(self, resource):
        path = f"/v1/{resource['kind']}/{resource['id']}"
        while (resource := self.get(path, wait=600))["status"] in ("queued", "running"):
            pass
        return resource

    def scores(self, resource, limit=10_000, **query):
        path = f"/v1/{resource['kind']}/{resource['id']}/scores"
        return self.get(path, limit=limit, **query)["scores"]

    def score(self, model, nodes, **body):
        return _body(
            self.http.post(f"/v1/models/{model}/score", json={"nodes": nodes, **body}), 200
        )

    def stored_files(self):
        """The files of resources and uploads, without the database, keys and locks."""
        found = [*self.folder.glob("models/*/**/*"), *self.folder.glob("data/*/*/**/*")]
        found += self.folder.glob("data/parts/*")
        return {path for path in found if path.is_file()}

    def _ready(self, response):
        if response.status_code != 202:
            return _body(response, 201)
        resource = self.finished(response.json())
        assert resource["status"] == "ready", resource["error"]
        return resource


def _body(response, status):
    assert response.status_code == status, response.text
    return response.json()
