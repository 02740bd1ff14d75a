"""A large stub as parts that ruff lays out separately, so that an edit leaves most of them alone.

Each part has the stub's head, which is all that comes before its first class. ruff drops the
imports that a part does not use, and the stub keeps those that any part kept.
"""

import ast
import re
from collections.abc import Mapping
from hashlib import sha256
from zlib import crc32

LARGE = 200_000
CLASSES_IN_A_PART = 128
_CLASS = re.compile(r"\n\nclass (\w+)")
_DEFINED = re.compile(r"\n(?:class )?(\w+)")
_CUT = "\nclass _Cut:\n    pass\n"
"""It ends the head. ruff puts the same blank lines around it as around any other class."""


class StubParts:
    def __init__(self, path: str, text: str) -> None:
        self.texts: dict[str, str] = {}
        """By a made-up path. A small stub has none, nor has one that redefines an import."""
        if not (path.endswith(".pyi") and len(text) > LARGE and (first := _CLASS.search(text))):
            return
        self._head = f"{text[: first.start()]}\n{_CUT}"
        if not _imported(self._head).isdisjoint(_DEFINED.findall(text, first.start())):
            return
        # A part starts at a name, not after a count, so that a new class moves no other.
        later = _CLASS.finditer(text, first.end())
        cuts = [own.start() for own in later if crc32(own[1].encode()) % CLASSES_IN_A_PART == 0]
        for start, end in zip([first.start(), *cuts], [*cuts, len(text)], strict=True):
            part = self._head + text[start:end]
            self.texts[f"{sha256(part.encode()).hexdigest()}.pyi"] = part

    def head(self, laid_out: Mapping[str, str]) -> str:
        """With a use of each import that is needed, for ruff to lay out in its turn."""
        heads = {_halves(laid_out[path])[0] for path in self.texts}
        return f"{self._head}_uses = [{', '.join(sorted(_imported(*heads)))}]\n"

    def joined(self, head: str, laid_out: Mapping[str, str]) -> str:
        bodies = (_halves(laid_out[path])[1] for path in self.texts)
        return _halves(head)[0] + "".join(bodies)


def _halves(text: str) -> tuple[str, str]:
    head, body = f"\n{text}".split(_CUT)
    return head[1:], body


def _imported(*sources: str) -> set[str]:
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    aliases = (node for node in nodes if isinstance(node, ast.alias))
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
