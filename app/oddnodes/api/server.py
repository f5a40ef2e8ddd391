"""Runs the application on a socket."""

import gc
import logging
import socket
import threading
import time

import uvicorn

from oddnodes.api.app import create_app
from oddnodes.errors import ConflictError
from oddnodes.service import names, operations
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error

_SECONDS_BETWEEN_CHORES = 3


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConflictError(f"{error.strerror}. Choose another --host or --port.") from error


def serve(service: Service, listener: socket.socket) -> None:
    """Answer requests until a signal says to stop."""
    threading.Thread(target=_keep_house, args=(service,), daemon=True).start()
    # The multipart parser's warnings quote bytes of the body.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        create_app(service),
        access_log=False,  # URLs can hold node ids; the audit trail is the record of calls
        log_level="warning",
        timeout_graceful_shutdown=5,
        ws="none",
        server_header=False,
    )
    gc.freeze()  # or each full collection would pause calls to walk all the imported modules
    uvicorn.Server(config).run([listener])


def _keep_house(service: Service) -> None:
    """Other servers delete resources, move names and die, too."""
    prepared: set[str] = set()
    while True:
        time.sleep(_SECONDS_BETWEEN_CHORES)
        try:
            operations.keep_house(service)
            names.prepare_named_models(service, prepared)
        except Exception as error:
            as_caller_error(error)
