"""A webhook's receiver on the loopback address."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    headers: dict
    body: bytes
    status: int


class Receiver(ThreadingHTTPServer):
    def __init__(self, status=204):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.status, self.calls, self.port = status, [], self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/cases"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        status = self.server.status
        self.server.calls.append(
            Received(headers, self.rfile.read(int(headers["content-length"])), status)
        )
        self.send_response(status)
        self.send_header("Location", self.server.url)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
