"""The way between a client and a server on loopback, which a test can cut."""

import select
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.companion.support.threads import in_a_thread


class Network(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.port, self.connections = port, set()
        self.is_up = True
        self.loses_answers = False

    def cut(self):
        self.is_up = False
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.is_up, self.loses_answers = True, False


class _Relay(BaseRequestHandler):
    def handle(self):
        network, client = self.server, self.request
        network.connections.add(client)
        with suppress(OSError), socket.create_connection(("127.0.0.1", network.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, server], [], [])[0][0]
                data = sender.recv(65536)
                if not (data and network.is_up) or (sender is server and network.loses_answers):
                    break
                (client if sender is server else server).sendall(data)
        network.connections.discard(client)


@contextmanager
def network_to(server):
    with in_a_thread(Network(server.client.base_url.port)) as network:
        try:
            yield network
        finally:
            network.cut()
