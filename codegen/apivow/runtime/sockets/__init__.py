"""The message protocol over WebSocket: `endpoint` for the handshake, `connection` for a socket's
life, `messages` for validation, and `wire` and `protobuf` for frames."""
