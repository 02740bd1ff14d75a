"""The API of orders.yaml beside its peers: in process, and over loopback with wrk.

`python -m tests.bench.serving get 400` runs only the parts of those names. See `PARTS`.
"""

import asyncio
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import yaml

from tests.bench.calls import CALLS
from tests.bench.measuring import Row
from tests.bench.orders import FRAMEWORKS
from tests.support.projects import REPOSITORY, Project
from tests.support.servers import serving

CONTRACT = Path(__file__).with_name("orders.yaml").read_text()
TARGETS = {"get": 0.45, "list": 0.8, "order": 0.5, "union": 0.65, "400": 0.45}
ROUNDS, REQUESTS = 60, 40
WRK_ROUNDS, WRK_SECONDS = 5, 1
MANY_ROUTES = 1200
# Two runs of the same server differ by about this much.
NOISE = 1.05

FACTORY = "tests.bench.orders:app"
SERVE, UVICORN = ("apivow", "serve"), ("uvicorn", "--factory", FACTORY)
GRANIAN = ("granian", "--factory", FACTORY, "--interface=asgi", "--loop=uvloop")


def rows(_corpus, scratch, parts=()):
    project = _generated(scratch / "orders", CONTRACT)
    for part in parts or PARTS:
        yield from PARTS[part](project)


def _generated(root, document):
    project = Project(root).spec(document)
    project.generate()
    wiring = "from tests.bench import orders\n\napp = orders.app()\n"
    return project.write({"handlers/app.py": wiring})


def _beside(peers, name, project, target=None):
    call = CALLS[name]
    apps = {framework: FRAMEWORKS[framework](project.root) for framework in ("apivow", *peers)}
    stranger = replace(call, token="another", status=401, field="")
    for app in apps.values():
        asyncio.run(_check(app, stranger))
    cpu = asyncio.run(in_process(apps, call))
    for peer in peers:
        yield Row(call.work, cpu["apivow"], "µs", peer, cpu[peer], target)


def _served(project):
    """Each server has its defaults, so both write an access log."""
    servers = {"apivow": ("apivow", SERVE, project), "Litestar": ("Litestar", UVICORN, project)}
    with _running(servers) as clients:
        for call in (CALLS["get"], CALLS["order"]):
            cpu = _over_loopback(clients, call, project.root)
            work, peer = f"`apivow serve`: {call.work}", "Litestar on uvicorn"
            yield Row(work, cpu["apivow"], "µs", peer, cpu["Litestar"], 0.5)


def _served_otherwise(project):
    large = _generated(project.root.with_name("large"), _with_more_routes(CONTRACT))
    servers = {
        "usual": ("apivow", SERVE, project),
        f"With {MANY_ROUTES:,} routes": ("apivow", SERVE, large),
        "With no access log": ("apivow", (*SERVE, "--no-access-log"), project),
        "On Granian, with no access log": ("apivow", GRANIAN, project),
    }
    with _running(servers) as clients:
        cpu = _over_loopback(clients, CALLS["order"], project.root)
    usual = cpu.pop("usual")
    for work, target in zip(cpu, (NOISE, None, None), strict=True):
        yield Row(work, cpu[work], "µs", "`apivow serve`", usual, target)


def _with_more_routes(text):
    document = yaml.safe_load(text)
    paths = document["paths"]
    for n in range(len(paths), MANY_ROUTES):
        operation = paths["/shops/{shopId}/orders"]["post"] | {"operationId": f"other{n}"}
        paths[f"/area{n % 40}/{{shopId}}/things{n}"] = {"post": operation}
    return document


async def in_process(apps, call=CALLS["order"]):
    """The best round of each. They take turns, so that a busy moment hurts all alike."""
    best, scope, data = dict.fromkeys(apps, float("inf")), _scope(call), call.data
    for app in apps.values():
        await _check(app, call)
    for _ in range(ROUNDS):
        for name, app in apps.items():
            started = time.process_time()
            for _ in range(REQUESTS):
                await _request(app, scope, data)
            best[name] = min(best[name], (time.process_time() - started) / REQUESTS * 1e6)
    return best


async def _check(app, call):
    start, *rest = await _request(app, _scope(call), call.data)
    call.check(start["status"], b"".join(event.get("body", b"") for event in rest))


def _scope(call):
    path, _, query = call.url.partition("?")
    headers = {"host": "127.0.0.1", **call.headers}
    return {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.3"},
        "http_version": "1.1",
        "scheme": "http",
        "method": call.method,
        "server": ("127.0.0.1", 80),
        "root_path": "",
        "path": path,
        "raw_path": path.encode(),
        "query_string": query.encode(),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }


async def _request(app, scope, data):
    sent = []

    async def receive():
        return {"type": "http.request", "body": data, "more_body": False}

    async def send(event):
        sent.append(event)

    await app(dict(scope), receive, send)
    return sent


@contextmanager
def _running(servers):
    """A client of each. What they print goes to a file."""
    with ExitStack() as stack:
        clients = {}
        for name, (framework, command, project) in servers.items():
            log = stack.enter_context((project.root / f"{len(clients)}.log").open("w"))
            env = os.environ | {"FRAMEWORK": framework, "PYTHONPATH": str(REPOSITORY)}
            options = {"program": (sys.executable, "-m"), "env": env, "stdout": log, "stderr": log}
            clients[name] = stack.enter_context(serving(project.root, *command, **options))
        yield clients


def _over_loopback(clients, call, folder):
    """The median CPU time that each server takes for a request, the kernel's included."""
    script = folder / "call.lua"
    lines = [f"wrk.headers['{name}'] = '{value}'" for name, value in call.headers.items()]
    lines = [line for line in lines if "content-length" not in line]  # wrk adds its own.
    lines += [f"wrk.body = [[{call.data.decode()}]]"] if call.data else []
    script.write_text("\n".join([f"wrk.method = '{call.method}'", *lines]))
    for client in clients.values():
        response = client.request(call.method, call.url, content=call.data, headers=call.headers)
        call.check(response.status_code, response.content)
    rounds = [
        {name: _wrk(client.base_url.join(call.url), script) for name, client in clients.items()}
        for _ in range(WRK_ROUNDS)
    ]
    return {name: median(times[name] for times in rounds) for name in clients}


def _wrk(url, script):
    command = ["wrk", "-t1", "-c32", f"-d{WRK_SECONDS}s", "-s", script, str(url)]
    before = _cpu_of_servers()
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in report, report
    return (_cpu_of_servers() - before) * 1e6 / int(re.search(r"(\d+) requests in", report)[1])


def _cpu_of_servers():
    """In seconds. All but the one under load are idle."""
    servers = psutil.Process().children(recursive=True)
    return sum(sum(server.cpu_times()[:2]) for server in servers)


PARTS = {
    **{name: partial(_beside, ["Litestar"], name, target=TARGETS[name]) for name in CALLS},
    "peers": partial(_beside, ["Falcon", "FastAPI", "Connexion"], "order"),
    "serve": _served,
    "servers": _served_otherwise,
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for row in rows(None, Path(folder), sys.argv[1:]):
            print(row, flush=True)
