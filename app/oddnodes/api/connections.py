"""Closes connections that hold a socket, memory or files without getting on."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

_LONGEST_HEAD = 2**17


class Connection(HttpToolsProtocol):
    """uvicorn times only the pause between requests, and sets no limit on a request's head."""

    _head_bytes: int | None = 0  # None outside a request's line and headers
    _received = False
    _unsent = 0
    _last_cycle: RequestResponseCycle | None = None
    _stalled_seconds = 0

    def data_received(self, data: bytes) -> None:
        self._received = True
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > _LONGEST_HEAD and not self.transport.is_closing():
                self.send_400_response(f"The URL and headers are over {_LONGEST_HEAD:,} bytes.")

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def close_if_stalled(self, most_seconds: int, *, crowded: bool) -> None:
        """Called once a second."""
        cycle, unsent = self.cycle, self.transport.get_write_buffer_size()
        if unsent:
            stalled = unsent == self._unsent
        elif cycle is None:
            stalled, most_seconds = True, 1 if crowded else most_seconds
        elif cycle.response_complete:
            stalled, most_seconds = True, 1 if crowded else most_seconds + self.timeout_keep_alive
        else:
            stalled = cycle.more_body and not (self._received or self.flow.read_paused)
        stalled = stalled and cycle is self._last_cycle
        self._stalled_seconds = self._stalled_seconds + 1 if stalled else 0
        self._last_cycle, self._unsent, self._received = cycle, unsent, False
        if self._stalled_seconds > most_seconds:
            self.transport.abort()
