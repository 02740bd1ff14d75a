"""Runs scripts in Node, against the compiled TypeScript SDK."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from tests.companion.support.scripted_model import calls, says
from tests.support.projects import REPOSITORY
from tests.support.typescript import compile_typescript

TESTS = Path(__file__).parents[1]
TREE = {"nodes": [{"type": "button", "label": "Buy", "action": "buy"}]}


def compiled_package(folder):
    """The scripts go inside it, where they can import it by its name."""
    shutil.copytree(REPOSITORY / "generated/sdk/v1/typescript", folder, dirs_exist_ok=True)
    compile_typescript(folder)
    for pattern in ("session_codes.mjs", "support/*.mjs", "typescript_session/*.mjs"):
        for script in TESTS.glob(pattern):
            copy = folder / script.relative_to(TESTS)
            copy.parent.mkdir(exist_ok=True)
            shutil.copy(script, copy)
    return folder


def scenarios(script):
    """The names of the functions that it exports."""
    text = (TESTS / script).read_text("utf-8")
    return re.findall(r"^export async function (\w+)", text, re.MULTILINE)


def run_node(package, *arguments, **given):
    done = subprocess.run(
        ["node", *arguments],
        cwd=package,
        env=os.environ | {"SCENARIO": json.dumps(given)},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def run_scenario(package, script, name, **given):
    program = f"""
        import {{ run }} from "./support/typescript_session.mjs";
        import {{ {name} }} from "./{script}";
        await run({name});
    """
    # Node 20 has WebSocket only behind the flag.
    flags = ["--experimental-websocket", "--disable-warning=UNDICI-WS", "--input-type=module"]
    run_node(package, *flags, "--eval", program, **given)


def obey(request):
    """A model that does as the last message says, so that a script needs no other way to it."""
    last = request["messages"][-1]
    order, _, rest = last["content"].partition(" ")
    if last["role"] == "tool":
        if "again" in last["content"]:
            return calls(("game_highlight", {}))
        return 500 if "fail" in last["content"] else says("Done.")
    return {
        "call": calls(*(("game_highlight", args) for args in rest.split(" and "))),
        "draw": calls(("render_ui", TREE)),
        "message": calls(("send_message", {"to": rest, "text": "Hi"})),
        "fail": 500,
        "slow": [lambda: time.sleep(0.5), *says("At last.")],
    }.get(order) or says(f"Echo: {last['content']}")
