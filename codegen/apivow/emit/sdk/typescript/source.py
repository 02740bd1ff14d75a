"""Values and text as TypeScript source. A spec's text reaches generated code only through here."""

import json
import re
from collections.abc import Mapping
from typing import Any

from apivow.contract.model import Parameter
from apivow.contract.names import words
from apivow.emit.source import Code
from apivow.ir.shapes.model import Field

_PLAIN_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_RESERVED = frozenset(
    {"arguments", "await", "break", "case", "catch", "class", "const", "continue", "debugger"}
    | {"default", "delete", "do", "else", "enum", "eval", "export", "extends", "false", "finally"}
    | {"for", "function", "if", "implements", "import", "in", "instanceof", "interface", "let"}
    | {"new", "null", "package", "private", "protected", "public", "return", "static", "super"}
    | {"switch", "this", "throw", "true", "try", "typeof", "var", "void", "while", "with", "yield"}
)


def literal(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, Mapping):
        # Written plainly, this one key would set the object's prototype.
        keys = {name: '["__proto__"]' if name == "__proto__" else key(name) for name in value}
        members = ", ".join(f"{keys[name]}: {literal(item)}" for name, item in value.items())
        return f"{{ {members} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    return json.dumps(value)


def key(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else json.dumps(name)


def camel(text: str) -> str:
    first, *rest = [word.lower() for word in words(text)] or ["value"]
    # `v1_2` and `v12` must stay two names.
    name = first + "".join(w.capitalize() if w.capitalize() != w else f"_{w}" for w in rest)
    return name if name.isidentifier() else f"n{name}"


def camel_keys(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {camel(name): value for name, value in facts.items()}


def variable(text: str, reserved: frozenset[str]) -> str:
    name = camel(text)
    return f"{name}_" if name in _RESERVED or name in reserved else name


def documentation(field: Field | Parameter) -> str:
    if not field.notice:
        return field.description
    return f"{field.description}\n\n@deprecated {field.notice.text}"


def comment(text: str, indent: int = 0) -> str:
    """A documentation comment and its line end, or nothing."""
    lines = [line.rstrip() for line in text.strip().replace("*/", "*\\/").splitlines()]
    margin = " " * indent
    if len(lines) <= 1:
        return "".join(f"{margin}/** {line} */\n" for line in lines)
    body = "".join(f"{margin} * {line}".rstrip() + "\n" for line in lines)
    return f"{margin}/**\n{body}{margin} */\n"
