import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.companion.support.deployment import environment
from tests.support.projects import REPOSITORY
from tests.support.servers import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run_example(new_database):
    readme = (REPOSITORY / "README.md").read_text()
    example = re.search(r"```sh\n(TOKEN=.*?)```", readme, re.DOTALL)[1]
    env = environment(database_url=new_database()) | {"no_proxy": "127.0.0.1"}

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
