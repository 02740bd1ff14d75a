import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support.projects import REPOSITORY
from tests.support.servers import serving


@pytest.fixture(scope="module")
def run_example(tmp_path_factory):
    example = re.search(
        r"```sh\n(TOKEN=.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL
    )[1]
    database = tmp_path_factory.mktemp("readme") / "companion.db"
    env = os.environ | {"COMPANION_DATABASE_URL": f"sqlite:///{database}", "no_proxy": "127.0.0.1"}

    with serving(REPOSITORY, env=env) as client:

        def run(prefix):
            script = example.replace("uv run python", shlex.quote(sys.executable))
            script = script.replace("8000/api/v1", f"{client.base_url.port}{prefix}")
            return json.loads(
                subprocess.check_output(["sh", "-ec", script], cwd=REPOSITORY, env=env)
            )

        yield run


@pytest.mark.parametrize("prefix", ["/api/v1", "/api"])
def test_the_readme_opens_a_session(run_example, prefix):
    answer = run_example(prefix)

    assert answer["session"].startswith("sess_")
    assert "chat" in answer["grantedScopes"]
