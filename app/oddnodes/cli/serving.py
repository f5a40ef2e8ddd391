"""The commands that run until they are stopped."""

import signal
import sys
import threading
import time
from contextlib import suppress

from oddnodes.api import server
from oddnodes.jobs.queue import running_queue
from oddnodes.service import keys, operations
from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error, storage_errors

_KEY_ELSEWHERE = "the data folder of the first server. `oddnodes keys add` makes others."
_SECONDS_BETWEEN_CHORES = 3


def serve_api(service: Service, host: str, port: int, *, demo: bool, work: bool) -> None:
    _unwind_on_sigterm()
    with server.listen(host, port) as listener, running_queue(service, work=work):
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown_host = f"[{shown_host}]" if ":" in shown_host else shown_host
        url = f"http://{shown_host}:{listener.getsockname()[1]}"
        key_place = "ODDNODES_API_KEY"
        if service.settings.api_key is None:
            key_place = str(keys.ensure_admin_key(service) or _KEY_ELSEWHERE)
        print(f"Serving on {url} with the explorer at /docs. The admin key is in {key_place}")
        sys.stdout.flush()
        if demo:
            threading.Thread(target=_show_demo, args=(service, url), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve(service, listener)


def work(service: Service) -> None:
    _unwind_on_sigterm()
    with running_queue(service, work=True), suppress(KeyboardInterrupt):
        print(f"Worker {service.settings.worker_id!r} is taking jobs.", flush=True)
        while True:
            time.sleep(_SECONDS_BETWEEN_CHORES)
            try:
                with storage_errors():
                    operations.trim_copies(service)
            except Exception as error:
                as_caller_error(error)


def _unwind_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _show_demo(service: Service, url: str) -> None:
    from oddnodes.cli.demo import show_demo

    try:
        show_demo(service, url)
    except Exception as error:
        print(f"The demo failed: {as_caller_error(error)}", flush=True)
