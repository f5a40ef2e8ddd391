"""Runs the application on a socket."""

import gc
import logging
import socket
import sys
import threading
import time

import uvicorn

from oddnodes import machine
from oddnodes.api.app import create_app
from oddnodes.api.connections import Connection
from oddnodes.api.state import ApiState
from oddnodes.errors import ConflictError
from oddnodes.service import names, operations, retention
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error, storage_errors
from oddnodes.service.monitoring.tending import tend_for_ever

_SECONDS_BETWEEN_CHORES = 3
_TICKS_PER_SECOND = 10
_MOST_CONNECTIONS = 4096

# A look-up lets go of the GIL a dozen times, and waits this long for it beside a busy thread.
_SWITCH_SECONDS = 0.0005

# At Python's 700, a burst of connections sets off full collections, which hold up every call.
_OBJECTS_PER_COLLECTION = 20_000


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConflictError(f"{error.strerror}. Choose another --host or --port.") from error


def serve(service: Service, listener: socket.socket) -> None:
    """Answer requests until a signal says to stop."""
    operations.keep_house(service)
    threading.Thread(target=_keep_house, args=(service,), daemon=True).start()
    threading.Thread(target=tend_for_ever, args=(service,), daemon=True).start()
    threading.Thread(target=retention.expire_for_ever, args=(service,), daemon=True).start()
    # The multipart parser's warnings quote bytes of the body.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    app = create_app(service)
    config = uvicorn.Config(
        app,
        http=Connection,
        access_log=False,  # URLs can hold node ids; the audit trail is the record of calls
        log_level="warning",
        timeout_keep_alive=service.settings.keep_alive_seconds,
        timeout_graceful_shutdown=5,
        proxy_headers=False,
        ws="none",
        server_header=False,
    )
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    gc.freeze()  # or each full collection would pause calls to walk all the imported modules
    _Server(config, app.state.api).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, state: ApiState) -> None:
        super().__init__(config)
        self._state = state
        self._most_connections = min(_MOST_CONNECTIONS, machine.raise_open_file_limit() // 2)

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_SECOND == 0:
            connections = list(self.server_state.connections)
            crowded = len(connections) > self._most_connections
            for connection in connections:
                assert isinstance(connection, Connection)
                connection.close_if_stalled(
                    self._state.service.settings.stall_seconds, crowded=crowded
                )
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._state.jobs.stop()  # calls that wait for a job get its id now
        await super().shutdown(sockets)


def _keep_house(service: Service) -> None:
    """Other servers delete resources, move names and die, too."""
    prepared: set[str] = set()
    while True:
        time.sleep(_SECONDS_BETWEEN_CHORES)
        try:
            with storage_errors():
                operations.keep_house(service)
                names.prepare_named_models(service, prepared)
        except Exception as error:
            as_caller_error(error)
