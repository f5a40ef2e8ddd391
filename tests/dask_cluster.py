"""A real Dask scheduler and its workers, started as an operator would."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.servers import eventually

_COMMAND = str(Path(sys.executable).with_name("dask"))
_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class DaskCluster:
    """Its processes get none of the service's settings, and no keys to the bucket."""

    def __init__(self, folder):
        self._distributed = pytest.importorskip("distributed")
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._start_scheduler(port=0)

    def restart(self):
        """After a kill of the scheduler and all its workers, at the same address."""
        workers = len(self._nannies)
        self.stop()
        self._start_scheduler(self.address.rpartition(":")[2])
        self.add_workers(workers)

    def add_workers(self, count, memory_limit="4GB"):
        wanted = len(self.client.nthreads()) + count
        options = ("--nthreads", "1", "--memory-limit", memory_limit, "--local-directory", ".")
        self._nannies += [self._start("worker", self.address, *options) for _ in range(count)]
        self.client.wait_for_workers(wanted, 120)

    def workers(self):
        """Their processes, by address. A nanny replaces one that is killed."""
        return {address: psutil.Process(pid) for address, pid in self.client.run(os.getpid).items()}

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        self.client.close()
        for process in (*self._nannies, self.scheduler):
            _kill_with_children(process)

    def _start_scheduler(self, port):
        written, self._nannies = self.folder / "scheduler.json", []
        written.unlink(missing_ok=True)
        self.scheduler = self._start("scheduler", f"--port={port}", "--scheduler-file", written)
        eventually(lambda: written.exists() and written.read_text().endswith("}"), 60)
        self.address = json.loads(written.read_text())["address"]
        self.client = self._distributed.Client(self.address, set_as_default=False)

    def _start(self, *arguments):
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("ODDNODES_", "AWS_"))
        } | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        with (self.folder / "log").open("a") as log:
            command = [_COMMAND, *arguments, *_ON_LOOPBACK]
            return psutil.Popen(
                command, env=environment, cwd=self.folder, stdout=log, stderr=subprocess.STDOUT
            )


def _kill_with_children(process):
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


@contextmanager
def running_dask(folder, workers=2):
    cluster = DaskCluster(folder)
    try:
        cluster.add_workers(workers)
        yield cluster
    finally:
        cluster.stop()
