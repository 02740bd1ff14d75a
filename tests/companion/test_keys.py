import os
import subprocess
import sys

from tests.support.projects import REPOSITORY
from tests.support.servers import serving


def test_a_key_works_until_it_is_revoked(tmp_path):
    env = os.environ | {"COMPANION_DATABASE_URL": f"sqlite:///{tmp_path}/companion.db"}
    command = [sys.executable, "-m", "handlers", "key", "--user", "alice"]
    token = subprocess.check_output(command, cwd=REPOSITORY, env=env, text=True).strip()
    owner = {"Authorization": f"Bearer {token}"}
    with serving(REPOSITORY, env=env) as client:
        for path in ("version", "ping", "health", "companion/openapi.json"):
            assert client.get(f"/api/{path}").status_code == 200
        made = client.post("/api/companion/keys", json={}, headers=owner).json()
        app = {"Authorization": f"Bearer {made['token']}"}

        assert client.get("/api/companion/keys", headers=app).json()["code"] == "forbidden"
        assert made["key"] in client.get("/api/companion/keys", headers=owner).json()["keys"]
        client.delete(f"/api/companion/keys/{made['key']['id']}", headers=owner)
        assert client.post("/api/companion/session", headers=app).json()["code"] == "invalid_token"
