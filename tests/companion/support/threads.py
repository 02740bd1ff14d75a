"""Runs one of the standard library's servers beside a test."""

import threading
from contextlib import contextmanager


@contextmanager
def in_a_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()
