"""The message protocol over WebSocket: `endpoint` for the handshake, `connection` for a socket's
life, `messages` for validation, and `wire` and `protobuf` for frames."""

from apivow.runtime.sockets.connection import Socket
from apivow.runtime.sockets.endpoint import SocketEndpoint
from apivow.runtime.sockets.wire import SocketClosed

__all__ = ["Socket", "SocketClosed", "SocketEndpoint"]
