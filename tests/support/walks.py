"""Follows a page of the manual as its reader does, in one shell."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from tests.support.projects import edit
from tests.support.servers import eventually

_DONE = "command-exited-with"


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


class Reader:
    def __init__(self, project, shell, log):
        self.project, self._shell, self._log = project, shell, log

    def follow(self, text):
        """A `text` block is what the `sh` block before it prints."""
        printed = ""
        for kind, block in blocks(text):
            if kind == "sh":
                printed = "".join(map(self.run, block.splitlines()))
            elif kind == "text":
                assert printed == block, printed + self._errors()
            elif kind == "diff":
                self._apply(block)
            elif kind == "python":
                path, _, content = block.removeprefix("# ").partition("\n")
                self.project.write({path: content})

    def run(self, line):
        """It must succeed, unless it ends as in `# exits 1`. A server is waited for."""
        self._shell.stdin.write(f"{line}\necho {_DONE} $?\n")
        self._shell.stdin.flush()
        output = ""
        while _DONE not in output:
            more = self._shell.stdout.readline()
            assert more, self._errors()
            output += more
        printed, _, status = output.partition(_DONE)
        expected = line.partition("# exits ")[2] or 0
        assert int(status) == int(expected), f"{line}\n{printed}{self._errors()}"
        if port := re.search(r"--port (\d+) &$", line):
            eventually(lambda: socket.create_connection(("127.0.0.1", port[1])).close() is None)
        return printed

    def _apply(self, diff):
        for path, changes in re.findall(r"^--- (.+)\n((?:(?!---).*\n)+)", diff, re.MULTILINE):
            for sign, old, added in re.findall(
                r"^([- ])(.*)\n((?:\+.*\n)*)", changes, re.MULTILINE
            ):
                lines = [old] * (sign == " ") + [line[1:] for line in added.splitlines()]
                edit(self.project, path, old, "\n".join(lines))

    def _errors(self):
        self._log.seek(0)
        return self._log.read()[-2000:]


@contextmanager
def reader(project, folder=None):
    """Its shell starts in `folder`, or else in the project, and its jobs end with it."""
    identity = {
        f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, **identity, "PATH": path, "PYTHONDONTWRITEBYTECODE": "1", "no_proxy": "*"}
    with TemporaryFile("a+") as log:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
        folder = folder or project.root
        with subprocess.Popen("bash", cwd=folder, env=env, process_group=0, **pipes) as shell:
            try:
                yield Reader(project, shell, log)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
