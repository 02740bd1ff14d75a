"""`def` handlers and a hook under two majors, as a type checker and a caller see them."""

import pytest

from tests.support.commands import passes
from tests.support.projects import copy_of, edit

pytestmark = pytest.mark.slow

HOOKS = """
from collections.abc import AsyncIterator, Iterator
from typing import assert_type

from apivow.runtime import Call, Context, Principal, fake_context, hook

calls: list[str] = []


@hook
def counted(call: Call) -> Iterator[int]:
    calls.append(f"{call.major} {call.operation}")
    yield len(calls)


@hook
async def named(call: Call) -> AsyncIterator[str]:
    yield str(counted.of(call))


@hook
async def sized(call: Call) -> float:
    return 1.5


def typed(context: Context) -> None:
    assert_type(counted.of(context), int)
    assert_type(named.of(context), str)
    assert_type(sized.of(context), float)
    assert_type(fake_context(Principal(subject="a"), states={counted: 1}), Context)
"""
TEST = """
from falcon.testing import TestClient

from handlers.app import build
from handlers.hooks import calls


def test_once():
    calls.clear()
    client = TestClient(build(), headers={"Authorization": "Bearer card.read.write"})
    assert client.post("/api/books", json={"name": "Kim"}).status_code < 300
    assert client.post("/api/books/1/loan", json={"reader": "Al"}).status_code < 300
    assert client.get("/api/v2/books").json[0]["title"] == "Kim"
    assert calls == ["v1 addBook", "v1 lendBook", "v2 listBooks"]
"""


def test_adapters_and_bridges_reach_def_handlers_inside_one_run_of_the_hooks(project):
    copy_of("library", project).write({"handlers/hooks.py": HOOKS, "tests/test_once.py": TEST})
    for name in ("list_books", "add_book", "lend_book", "watch_arrivals"):
        edit(project, "handlers/books.py", f"async def {name}", f"def {name}")
    edit(project, "handlers/cards.py", "async def", "def")
    edit(project, "handlers/app.py", "    return create_app(", "    app = create_app(")
    hooked = "    )\n    app.add_hook(counted, named, sized, adapters='once')\n    return app\n\n\n"
    edit(project, "handlers/app.py", "    )\n\n\n", hooked)
    imports = "import read_card\nfrom handlers.hooks import counted, named, sized\n"
    edit(project, "handlers/app.py", "import read_card\n", imports)
    project.generate()
    passes(project.run("format", "handlers", module="ruff"))

    assert project.lint_findings() == ""
    passes(project.run(module="pytest"))
