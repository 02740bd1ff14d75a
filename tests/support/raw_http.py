"""HTTP byte by byte, as no client library would send it."""

import select
import socket
from http.client import HTTPResponse


def head(line="GET /ping", *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: test", *headers, "", ""]).encode()


def upload(size, *headers, path="/blob", media_type="application/octet-stream"):
    return head(f"POST {path}", f"Content-Type: {media_type}", f"Content-Length: {size}", *headers)


class Peer(socket.socket):
    """A connection to the server that `client` talks to."""

    def __init__(self, client, data=b""):
        super().__init__()
        self.settimeout(30)
        self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connect(("127.0.0.1", client.base_url.port))
        self.sendall(data)

    def answer(self):
        response = HTTPResponse(self)
        response.begin()
        return response.status, response.read()

    def rest(self):
        """All that comes until the server closes the connection."""
        with self.makefile("rb") as file:
            return file.read()

    def has_news(self, seconds=0):
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(seconds * 1000))
