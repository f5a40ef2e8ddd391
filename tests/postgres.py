"""A real Postgres server that lasts for one test, and the outages that it can be put through."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg
import pytest


class Postgres:
    def __init__(self, folder):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._initdb = debian[-1] if debian else shutil.which("initdb")
        if not self._initdb:
            pytest.skip("Postgres is not installed")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._folder = folder
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        self.url = f"postgresql://oddnodes@127.0.0.1:{self._port}/postgres"
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--auth=trust", "--username=oddnodes", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"--options=-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "start", "--log=log", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def execute(self, *statements):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("SET default_transaction_read_only = off")
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def read_only(self):
        """As in a failover, where open connections lead to what is now a standby."""
        setting, reload = "default_transaction_read_only", "SELECT pg_reload_conf()"
        self.execute(f"ALTER SYSTEM SET {setting} = on", reload)
        try:
            yield
        finally:
            self.execute(f"ALTER SYSTEM RESET {setting}", reload)

    @contextmanager
    def suspended(self):
        main = psutil.Process(int(Path(self._folder, "db/postmaster.pid").read_text().split()[0]))
        main.suspend()
        processes = [main, *main.children()]
        try:
            _signal_all(processes, psutil.Process.suspend)
            yield
        finally:
            _signal_all(processes, psutil.Process.resume)

    def _run(self, program, *arguments):
        command = [Path(self._initdb).with_name(program), "--pgdata", f"{self._folder}/db"]
        subprocess.run(
            [*command, *arguments],
            user=self._user,
            cwd=self._folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )


def _signal_all(processes, signal):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            signal(process)


@contextmanager
def running_postgres():
    with TemporaryDirectory() as folder:
        postgres = Postgres(folder)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop("immediate")


@contextmanager
def postgres_url():
    with running_postgres() as postgres:
        yield postgres.url
