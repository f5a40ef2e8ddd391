"""Connections to Postgres that notice a failover or a server that has gone silent."""

import threading
from typing import Any

import psycopg
import sqlalchemy as sa

_READ_ONLY = "25006"

_DEFAULTS = {"connect_timeout": 3, "target_session_attrs": "read-write"}
_SECONDS_BETWEEN_TRIES = 0.5


class _Connection(psycopg.Connection[Any]):
    """A suspended server still acknowledges packets and keeps no timeout, so the client must."""

    seconds: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.seconds)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer within {self.seconds} seconds") from None


def supervise(
    engine: sa.Engine, seconds: float | None, retry_until: threading.Event | None = None
) -> None:
    """Give each statement `seconds`. With `retry_until`, connecting outlasts an outage."""

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, arguments: Any, options: Any) -> _Connection:
        while True:
            try:
                connection = _Connection.connect(*arguments, **_DEFAULTS | options)
            except psycopg.OperationalError:
                if retry_until is None or retry_until.wait(_SECONDS_BETWEEN_TRIES):
                    raise
            else:
                connection.seconds = seconds
                return connection

    @sa.event.listens_for(engine, "handle_error")
    def leave_a_former_primary(context: Any) -> None:
        if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
            context.is_disconnect = True
