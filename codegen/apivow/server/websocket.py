"""uvicorn's WebSocket connection, with a bound on the frames that the app never sees."""

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame

_MAX_UNREAD_PONGS = 1000


class WebSocketConnection(WebSocketsSansIOProtocol):
    _unread_pongs = 0

    def handle_ping(self) -> None:
        """Each is answered, so a client that pings and never reads would fill memory."""
        self._unread_pongs = 0 if self.writable.is_set() else self._unread_pongs + 1
        if self._unread_pongs > _MAX_UNREAD_PONGS:
            self.transport.abort()
        else:
            super().handle_ping()

    def handle_cont(self, event: Frame) -> None:
        """Fragments are joined as they come, since the limit counts only their bytes."""
        if len(self.frames) == 1:
            self.frames.append(bytearray())  # type: ignore[arg-type]
        self.frames[1] += event.data
        if event.fin:
            self.send_receive_event_to_app()
