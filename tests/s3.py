"""A real S3-compatible server, SeaweedFS, and the outages that it can be put through."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest

from tests.servers import eventually

BUCKET = "bank"
_ACCESS_KEY, _SECRET_KEY = "test-access", "test-secret"
_SERVERS = ("master", "volume", "filer", "s3")


class S3:
    def __init__(self, folder, volume_megabytes):
        self._weed = shutil.which("weed")
        if not self._weed:
            pytest.skip("SeaweedFS (`weed`) is not installed")
        self._obstore = pytest.importorskip("obstore")
        self._folder, self._volume_megabytes = Path(folder), volume_megabytes
        self._ports = _free_ports([f"{name}.port{of}" for name in _SERVERS for of in ("", ".grpc")])
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": _ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET_KEY,
            "AWS_REGION": "us-east-1",
            "NO_PROXY": "127.0.0.1",
        }

    def start(self):
        keys = [{"accessKey": _ACCESS_KEY, "secretKey": _SECRET_KEY}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = self._ports | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",  # spares the election
            "master.volumeSizeLimitMB": self._volume_megabytes,
            "volume.max": 32,
            "volume.minFreeSpace": 0,
            "s3": "true",
            "s3.config": self._folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self._folder / "s3.sock",
            "filer.localSocket": self._folder / "filer.sock",
        }
        command = [self._weed, "server", *(f"-{name}={value}" for name, value in options.items())]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def wait_until_ready(self):
        """The environment must be set by now, since the client reads it."""
        self.client = self._obstore.store.S3Store(
            BUCKET, client_options={"allow_http": True}, retry_config={"max_retries": 0}
        )

        def takes_writes():
            assert self._process.poll() is None, (self._folder / "log").read_text()
            with suppress(httpx.TransportError, self._obstore.exceptions.BaseError):
                filer = f"http://127.0.0.1:{self._ports['filer.port']}"
                httpx.post(f"{filer}/buckets/{BUCKET}/", trust_env=False)
                return self.client.put("ready", b"yes")

        eventually(takes_writes, 60)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def keys(self, prefix):
        return {
            one["path"].removeprefix(f"{prefix}/") for one in self.client.list(prefix).collect()
        }

    def make_folder(self, key):
        """As a console does. The client would drop the final slash."""
        url = f"{self.environment['AWS_ENDPOINT_URL']}/{BUCKET}/{key}/"
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{_ACCESS_KEY}:{_SECRET_KEY}"]
        subprocess.run(["curl", "-sSf", "-XPUT", "-HContent-Length:0", *signed, url], check=True)

    def download(self, prefix, folder):
        for key in self.keys(prefix):
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(self.client.get(f"{prefix}/{key}").bytes())
        return folder

    @contextmanager
    def suspended(self):
        """The worst outage: connections are accepted, and nothing is answered."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


def _free_ports(names):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: one.getsockname()[1] for name, one in zip(names, sockets, strict=True)}


@contextmanager
def running_s3(volume_megabytes=64):
    """Meanwhile the AWS_* variables of this process and its children name that server alone."""
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        s3 = S3(folder, volume_megabytes)
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in s3.environment.items():
            patch.setenv(name, value)
        s3.start()
        try:
            s3.wait_until_ready()
            yield s3
        finally:
            s3.stop()
