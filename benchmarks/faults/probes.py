"""What a load balancer and a payment system see while something else goes wrong."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.measuring import duration, row
from tests.servers import KEY, Server, eventually, run_command

COLUMNS = (
    "Fault",
    "Slowest `/health`",
    "Look-ups, 99th percentile",
    "Refused (slowest)",
    "Server's memory",
    "Outcome",
)


class Answer(NamedTuple):
    status: int
    told_to_retry: bool
    seconds: float


@dataclass
class Observation:
    outcome: str = ""


class Probes:
    def __init__(self, server: Server, model: dict, **settings: object) -> None:
        self.server, self.model = server, model
        self.nodes = [each["node"] for each in server.scores(model, 2000)]
        self._key = run_command(server.folder, "keys", "add", "payments", **settings).stdout.strip()

    @contextmanager
    def during(self, fault: str) -> Iterator[Observation]:
        """Print a row. It fails if anything but 200 or a 503 with Retry-After was answered."""
        observation, ended = Observation(), threading.Event()
        look_up = ("POST", f"/v1/models/{self.model['id']}/score", {"nodes": self.nodes[:1]})
        process = psutil.Process(self.server.process.pid)
        with ThreadPoolExecutor(3) as threads:
            growth = threads.submit(_growth, process, ended)
            health = threads.submit(self._repeat, ended, "GET", "/health")
            look_ups = threads.submit(self._repeat, ended, *look_up)
            try:
                yield observation
                eventually(lambda: self.server.http.get("/ready").is_success, 60)
                eventually(
                    lambda: self.server.http.post(look_up[1], json=look_up[2]).is_success, 60
                )
            finally:
                ended.set()
        answered = [each.seconds for each in look_ups.result() if each.status == 200]
        refused = [each for each in look_ups.result() if each.status != 200]
        assert all(each.status == 503 and each.told_to_retry for each in refused), refused
        assert all(each.status == 200 for each in health.result())
        row(
            fault,
            duration(max(each.seconds for each in health.result())),
            duration(np.percentile(answered, 99)) if answered else "",
            f"{len(refused)} ({duration(max(each.seconds for each in refused))})" if refused else 0,
            f"+{growth.result() / 1e6:.0f} MB",
            observation.outcome,
        )

    def _repeat(
        self, ended: threading.Event, method: str, path: str, body: object = None
    ) -> list[Answer]:
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        answers: list[Answer] = []
        with closing(HTTPConnection(*_address(self.server), timeout=120)) as connection:
            while not (answers and ended.wait(0.01)):
                started = time.perf_counter()
                connection.request(method, path, body and json.dumps(body).encode(), headers)
                response = connection.getresponse()
                response.read()
                seconds = time.perf_counter() - started
                answers.append(Answer(response.status, "Retry-After" in response.headers, seconds))
        return answers


def _growth(process: psutil.Process, ended: threading.Event) -> int:
    before = peak = process.memory_info().rss
    while not ended.wait(0.05):
        peak = max(peak, process.memory_info().rss)
    return peak - before


def _address(server: Server) -> tuple[str, int]:
    return "127.0.0.1", int(server.url.rpartition(":")[2])


def send(server: Server, path: str | None, body: bytes = b"") -> socket.socket:
    """A connection that has sent a request, or nothing, and reads no answer."""
    connection = socket.create_connection(_address(server))
    if path:
        head = (
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        connection.sendall(head.encode() + body)
    return connection
