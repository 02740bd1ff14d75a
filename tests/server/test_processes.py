import os
import re
import signal
import subprocess

import httpx2
import pytest

from tests.support.raw_http import Peer, head
from tests.support.servers import APIVOW, eventually, free_port, local_client, serving

pytestmark = pytest.mark.slow

SPEC = """
    paths:
      /count: {get: {parameters: [{name: n, in: query, schema: {type: integer, maximum: 5}}]}}
"""
APP = """
    import asyncio
    import os
    from dataclasses import replace

    from apivow.runtime import development_url
    from generated.app import SETTINGS, Authenticators, Handlers, create_app

    class Report:
        async def on_get(self, req, resp):
            await asyncio.sleep(req.get_param_as_float("wait", default=0))
            resp.media = {"edit": EDIT, "url": req.uri, "address": req.remote_addr}
            resp.media["development"] = development_url()

        async def on_put(self, req, resp):
            try:
                await asyncio.Future()
            finally:
                await asyncio.sleep(0.05)
                print("cleaned up", flush=True)

    class Lifespan:
        async def process_startup(self, scope, event):
            assert EDIT != "unstartable"

        async def process_shutdown(self, scope, event):
            print("shut down", flush=True)

    settings = replace(SETTINGS, shutdown_seconds=float(os.environ.get("GRACE", 5)))
    app = create_app(Handlers(), Authenticators(), settings=settings, middleware=[Lifespan()])
    app.add_route("/report", Report())
    from handlers.edit import EDIT
"""


@pytest.fixture(scope="module")
def project(module_project):
    module_project.spec(SPEC).generate()
    return module_project.write({"handlers/app.py": APP, "handlers/edit.py": "EDIT = 1"})


def test_a_trusted_proxy_says_where_a_request_came_from_and_went(project):
    headers = {"Host": "x", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
    with serving(project.root, "serve", "--root-path", "/shop/") as client:
        report = client.get("/report", headers=headers).json()

    assert (report["url"], report["address"]) == ("https://x/shop/report", "192.0.2.1")
    assert report["development"] is None


@pytest.mark.parametrize(("grace", "wait", "status"), [(0, 3, 500), (60, 5.5, 200)])
def test_the_grace_at_shutdown_is_a_setting(project, grace, wait, status):
    with serving(project.root, env=os.environ | {"GRACE": str(grace)}) as client:
        peer = Peer(client, head(f"GET /report?wait={wait}"))
        client.get("/report")

    with peer:
        assert peer.answer()[0] == status


def test_a_cancelled_request_cleans_up_before_the_app_shuts_down(project):
    log, env = project.root / "shutdown.txt", os.environ | {"GRACE": "0"}
    with log.open("w") as file, serving(project.root, env=env, stdout=file, stderr=file) as client:
        peer = Peer(client, head("PUT /report"))
        client.get("/report")

    with peer:
        assert re.findall("cleaned up|shut down|Traceback", log.read_text()) == [
            "cleaned up",
            "shut down",
        ]


def test_workers_stop_with_a_killed_supervisor(project):
    port = free_port()
    command = [*APIVOW, "serve", "--workers", "2", "--port", str(port)]
    server = subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, process_group=0)
    with server, local_client(port) as client:
        try:
            eventually(lambda: client.get("/report").is_success)
            server.kill()
            server.communicate(timeout=60)  # Every worker holds the pipe open.
        except BaseException:
            os.killpg(server.pid, signal.SIGKILL)
            raise
        with pytest.raises(httpx2.TransportError):
            client.get("/report")


def test_dev_keeps_the_last_server_that_started(project):
    log = project.root / "log.txt"
    edits = ["EDIT = (", "import nowhere", "EDIT = 'unstartable'"]
    with log.open("w") as file, serving(project.root, "dev", stderr=file) as client:
        assert client.get("/report").json()["development"] == str(client.base_url).rstrip("/")
        for count, edit in enumerate(edits, 1):
            project.write({"handlers/edit.py": edit})
            eventually(lambda count=count: log.read_text().count("did not start") >= count)
            assert client.get("/report").json()["edit"] == 1
        project.spec(SPEC.replace("5", "50"))
        eventually(lambda: log.read_text().count("did not start") > len(edits))
        assert client.get("/count?n=6").status_code == 400

        project.write({"handlers/edit.py": "EDIT = 22"})
        eventually(lambda: client.get("/report").json()["edit"] == 22)

    assert "SyntaxError" in log.read_text()
