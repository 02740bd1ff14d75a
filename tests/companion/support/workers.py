"""A worker in a process of its own, which a test can kill and start again."""

import subprocess

from tests.companion.support.deployment import environment
from tests.support.projects import REPOSITORY
from tests.support.servers import APIVOW, eventually, free_port, local_client


class Worker:
    def __init__(self, settings):
        self.port, self.settings = free_port(), settings
        self.client = local_client(self.port)
        self.process = None

    def start(self):
        command = [*APIVOW, "serve", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=REPOSITORY, env=environment(**self.settings))
        eventually(lambda: self.client.get("/api/health").is_success, 180)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()
