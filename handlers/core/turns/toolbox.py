"""The tools of a turn, under names that providers allow."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from apivow.runtime import ABSENT
from handlers.core.actions import Action
from handlers.core.ids import digest
from handlers.core.turns.messages import ToolResult
from handlers.core.turns.parameters import reshaped
from handlers.core.ui.trees import Renderer
from handlers.storage.documents import Tool

NO_SUCH_TOOL = json.dumps({"ok": False, "error": "There is no such tool."})
MOST_TOOLS = 128
"""OpenAI refuses a request with more."""
_LONGEST_NAME = 64


class Toolbox:
    """If there are too many, the last of the server's own are left out."""

    def __init__(self, declared: Iterable[Tool], own: Iterable[Renderer | Action]) -> None:
        tools: list[Tool | Renderer | Action] = [
            *{tool.name: tool for tool in declared}.values(),
            *own,
        ]
        self.by_alias: dict[str, Tool | Renderer | Action] = {}
        # A name that is already legal keeps itself, so those choose first.
        for tool in sorted(tools[:MOST_TOOLS], key=lambda tool: _legal(tool.name) != tool.name):
            alias = _legal(tool.name)
            while alias in self.by_alias:
                alias = f"{alias[: _LONGEST_NAME - 9]}_{digest(tool.name + alias)[:8]}"
            self.by_alias[alias] = tool

    @cached_property
    def offered(self) -> list[Any]:
        return [
            {
                "type": "function",
                "function": {
                    "name": alias,
                    "description": tool.description,
                    "parameters": reshaped(tool.parameters),
                },
            }
            for alias, tool in self.by_alias.items()
        ]


def output(result: ToolResult) -> str:
    """A tool's result, as the model reads it."""
    content = {"ok": result.ok} | ({} if result.result is ABSENT else {"result": result.result})
    return json.dumps(content, ensure_ascii=False)


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME]
