"""Loopback servers that misbehave as they are told."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer

SSE = {"Content-Type": "text/event-stream"}


@dataclass
class Reply:
    status: int = 200
    chunks: tuple = ()
    """Bytes to send, and seconds to wait."""
    headers: dict = field(default_factory=dict)
    is_cut: bool = False


HANG_UP = Reply(0)


def reply(value, status=200, **headers):
    headers = {name.replace("_", "-"): text for name, text in headers.items()}
    return Reply(
        status, (json.dumps(value).encode(),), {"Content-Type": "application/json", **headers}
    )


def refusal(status, code, **headers):
    return reply({"error": {"message": "No.", "code": code}}, status, **headers)


def stream(*chunks, is_cut=False):
    chunks = tuple(each.encode() if isinstance(each, str) else each for each in chunks)
    return Reply(200, chunks, SSE, is_cut)


@contextmanager
def _listening(handler):
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def scripted(*replies):
    """Gives each reply in turn, and the last one from then on. `seen` has the requests."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Transfer-Encoding") == "chunked":
                while size := int(self.rfile.readline() or b"0", 16):
                    self.body += self.rfile.read(size + 2)[:-2]
                self.rfile.readline()
            self.at = time.monotonic()
            seen.append(self)
            own = replies[min(len(seen), len(replies)) - 1]
            self.close_connection = True
            if own is not HANG_UP:
                with suppress(OSError):
                    self.play(own)

        do_GET = do_POST = answer  # noqa: N815

        def play(self, own):
            self.send_response_only(own.status)
            # Node's fetch takes any end of a `Connection: close` response for a clean one.
            connection = "keep-alive" if own.is_cut else "close"
            framing = {"Connection": connection, "Transfer-Encoding": "chunked"}
            for header in (own.headers | framing).items():
                self.send_header(*header)
            self.end_headers()
            self.close_connection = True
            for chunk in own.chunks:
                if isinstance(chunk, bytes):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                else:
                    time.sleep(chunk)
            if not own.is_cut and own.status not in (204, 304):
                self.wfile.write(b"0\r\n\r\n")

    with _listening(Handler) as server:
        server.seen = seen
        yield server


@contextmanager
def cutting_proxy(port, allowance):
    """Cuts each connection to a local port once `allowance()` bytes of the answer are through."""

    class Handler(BaseRequestHandler):
        def handle(self):
            left = allowance()
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
                server.sendall(self.request.recv(65536))
                while left and (data := server.recv(left)):
                    self.request.sendall(data)
                    left = 0 if data.endswith(b"\r\n0\r\n\r\n") else left - len(data)

    with _listening(Handler) as server:
        yield server
