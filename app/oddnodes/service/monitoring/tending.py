"""What a server does for monitors between calls."""

import threading
import time

from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error, storage_errors
from oddnodes.store.monitors import Position

_MOST_KEPT_READY = 20
_SECONDS_BETWEEN_ROUNDS = 0.5


def tend_for_ever(service: Service) -> None:
    """Load monitors ahead of their first call, keep up with other servers, and send webhooks."""
    seen: dict[str, Position] = {}
    delivering = False
    while True:
        try:
            with storage_errors():
                positions = service.store.monitors.positions()
            if not delivering and service.store.outbox.has_webhooks():
                from oddnodes.service.monitoring.delivery import deliver_for_ever

                threading.Thread(target=deliver_for_ever, args=(service,), daemon=True).start()
                delivering = True
            for monitor_id, position in list(positions.items())[:_MOST_KEPT_READY]:
                if seen.get(monitor_id) != position:
                    is_new, seen[monitor_id] = monitor_id not in seen, position
                    _keep_up(service, monitor_id, is_new)
        except Exception as error:
            as_caller_error(error)
        time.sleep(_SECONDS_BETWEEN_ROUNDS)


@storage_errors()
def _keep_up(service: Service, monitor_id: str, is_new: bool) -> None:
    from oddnodes.service.monitoring.replica import replica_of

    replica = replica_of(service, monitor_id)
    replica.follow()
    if is_new:
        replica.warm_up()
