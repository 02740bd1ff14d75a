"""From `apivow serve` to the first answer on Stripe's API, with no bytecode cached."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.bench import peer
from tests.bench.measuring import Row, cost_of
from tests.support.projects import Project
from tests.support.servers import APIVOW, eventually, free_port, local_client

DOCUMENT = "specs/stripe-2023.yaml"
PATH = "/v1/customers/cus_1"
ROUNDS = 2
# By default it leaves out the bodies and parameters that are written in place. apivow types them.
PEER_RUNS = {
    "default models": (),
    "models of the whole API": ("--openapi-scopes", "schemas", "paths", "parameters"),
}
WIRING = """
    from apivow.runtime import Principal
    from generated.v1 import models
    from generated.app import Authenticators, Handlers, create_app
    from handlers.customers import CustomersHandlers

    class Customers(CustomersHandlers):
        async def get_customers_customer(self, request, context):
            return models.Customer(id=request.customer, created=1, livemode=False)

    async def anyone(credential, request):
        return Principal(subject="anyone")

    app = create_app(Handlers(customers=Customers()), Authenticators(bearer_auth=anyone))
"""


class Start(NamedTuple):
    seconds: float
    megabytes: float


def rows(corpus, scratch):
    project = Project(scratch / "project")
    cost_of(*APIVOW, "init", project.root, "--from", corpus / DOCUMENT)
    # A fresh project has no authenticator, so its operations admit nobody.
    fresh = _best(lambda: _first_answer(project, 401))
    for name, options in PEER_RUNS.items():
        theirs = _import_of_peer(corpus / DOCUMENT, scratch / name, options)
        work, against = "Start-up to first response", f"importing {peer.NAME}'s {name}"
        yield Row(work, fresh.seconds, "s", against, theirs.seconds, 1 / 3)
        yield Row(work, fresh.megabytes, "MB", against, theirs.megabytes, 1 / 3)

    project.write({"handlers/app.py": WIRING})
    handled = _best(lambda: _first_answer(project, 200))
    yield Row("Start-up to a validated `Customer`", handled.seconds, "s")
    yield Row("Start-up to a validated `Customer`", handled.megabytes, "MB")


def _import_of_peer(document, folder, options):
    folder.mkdir()
    peer.generate_models(document, folder / "models", *options)
    return _best(lambda: cost_of(sys.executable, "-B", "-c", "import models", cwd=folder))


def _best(measure):
    return min((measure() for _ in range(ROUNDS)), key=lambda cost: cost.seconds)


def _first_answer(project, status):
    port = free_port()
    command = [*APIVOW, "serve", "--port", str(port)]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with local_client(port) as client:
        started = time.perf_counter()
        server = subprocess.Popen(command, cwd=project.root, env=env, stderr=subprocess.DEVNULL)
        with server:
            try:
                answer = eventually(lambda: client.get(PATH, headers={"Authorization": "Bearer x"}))
                seconds = time.perf_counter() - started
                process = Path(f"/proc/{server.pid}/status").read_text()
            finally:
                server.terminate()
    assert answer.status_code == status, answer.text
    return Start(seconds, int(re.search(r"VmHWM:\s*(\d+)", process)[1]) / 1024)
