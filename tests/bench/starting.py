"""Beside the last release: from `apivow serve` to the first answer on Stripe's API, and `--help`.

Installed packages have their bytecode, and the project has none, as after a fresh deployment.
"""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from apivow.cli import main
from tests.bench.measuring import Row, cost_of
from tests.support.projects import REPOSITORY
from tests.support.released import COMMIT, Release
from tests.support.servers import eventually, free_port, local_client

DOCUMENT = "specs/stripe-2023.yaml"
PATH = "/v1/customers/cus_1"
ROUNDS = 3
AGAINST = f"at {COMMIT}"
# Into the handlers/app.py that `init` wrote, so that every other stub is still imported.
WIRING = {
    "app = create_app(": """
from apivow.runtime import Principal
from generated.v1 import models

class Customers(CustomersHandlers):
    async def get_customers_customer(self, request, context):
        return models.Customer(id=request.customer, created=1, livemode=False)

async def anyone(credential, request):
    return Principal(subject="anyone")

app = create_app(""",
    "customers=CustomersHandlers()": "customers=Customers()",
    "bearer_auth=None": "bearer_auth=anyone",
}


class Start(NamedTuple):
    cpu_seconds: float
    megabytes: float


def rows(corpus, scratch):
    (scratch / "release").mkdir()
    release = Release(scratch / "release")
    projects = {sys.executable: scratch / "ours", release.python: scratch / "theirs"}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for python, root in projects.items():
        cost_of(python, "-m", "apivow", "init", root, "--from", corpus / DOCUMENT)
    cost_of(sys.executable, "-m", "compileall", "-q", REPOSITORY / "codegen")
    cost_of(release.python, "-m", "compileall", "-q", release.root, statuses=(0, 1))

    # A fresh project has no authenticator, so its operations admit nobody.
    yield from _start_rows("a 401", 401, projects)
    for root in projects.values():
        for old, new in WIRING.items():
            app = root / "handlers/app.py"
            app.write_text(app.read_text().replace(old, new))
    yield from _start_rows("a validated `Customer`", 200, projects)
    yield from _help_rows(release.python)


def _start_rows(answer, status, projects):
    ours, theirs = _best(*(partial(_first_answer, *own, status) for own in projects.items()))
    work = f"Start-up to {answer}"
    yield Row(f"{work}, CPU", ours.cpu_seconds, "s", AGAINST, theirs.cpu_seconds, 1 / 3)
    yield Row(f"{work}, memory", ours.megabytes, "MB", AGAINST, theirs.megabytes, 0.7)


def _help_rows(released_python):
    def cpu_seconds(python, *arguments):
        return _best(partial(cost_of, python, "-m", "apivow", *arguments))[0].cpu_seconds

    for option in ("--help", "--version"):
        ours, theirs = (cpu_seconds(own, option) for own in (sys.executable, released_python))
        target = 0.1 if option == "--help" else None
        yield Row(f"`apivow {option}`, CPU", ours, "s", AGAINST, theirs, target)
    slowest = max(cpu_seconds(sys.executable, name, "--help") for name in main.commands)
    yield Row("The slowest `--help` of a command, CPU", slowest, "s")


def _best(*measures):
    """Of each. They take turns, so that a busy moment does not fall on one alone."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [min(costs, key=lambda cost: cost.cpu_seconds) for costs in zip(*rounds, strict=True)]


def _first_answer(python, root, status):
    port = free_port()
    command = [python, "-B", "-m", "apivow", "serve", "--port", str(port)]
    with (
        local_client(port) as client,
        subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            answer = eventually(lambda: client.get(PATH, headers={"Authorization": "Bearer x"}))
            ticks = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            process = Path(f"/proc/{server.pid}/status").read_text()
        finally:
            server.terminate()
    assert answer.status_code == status, answer.text
    seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return Start(seconds, int(re.search(r"VmHWM:\s*(\d+)", process)[1]) / 1024)
