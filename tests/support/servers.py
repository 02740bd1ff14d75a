"""Real servers on loopback."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
import uvicorn

from apivow.server.config import ServerConfig

APIVOW = (sys.executable, "-m", "apivow")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except (OSError, httpx2.TransportError):
            pass
        time.sleep(0.05)
    raise AssertionError("The condition never held.")


def local_client(port):
    return httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)


@contextmanager
def serving(root, *arguments, program=APIVOW, **options):
    """A client of `apivow serve`, or of another command that takes `--port`."""
    port = free_port()
    command = [*program, *(arguments or ["serve"]), "--port", str(port)]
    with subprocess.Popen(command, cwd=root, **options) as server, local_client(port) as client:
        try:
            eventually(lambda: server.poll() is not None or client.get("/") is not None, 180)
            assert server.poll() is None, "The server stopped."
            yield client
        finally:
            server.terminate()


@contextmanager
def serving_app(app, **options):
    """A client of an app that runs in this process, so that a test can see its handlers."""
    port = free_port()
    config = ServerConfig(app, port=port, log_config=None, **options)
    config.load()
    config.timeout_graceful_shutdown = 1
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        with local_client(port) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()
