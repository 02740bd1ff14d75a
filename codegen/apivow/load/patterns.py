"""Respells the regular expressions of browsers, Java and .NET for the validator's engine."""

import re

import jsonschema_rs

from apivow.contract.diagnostics import Report
from apivow.contract.nodes import Node, Position, to_node

_CLASS = r"\[(?:\\.|[^\]\\])*\]"
_ESCAPE = r"\\[pPu]\{[^}]*\}|\\0(?!\d)|\\."
_TOKEN = re.compile(rf"{_CLASS}|{_ESCAPE}|\{{\d+(?:,\d*)?\}}|.", re.DOTALL)
_SPELLINGS = {"[^]": r"[\s\S]", "{": r"\{", "}": r"\}", r"\Z": "$", r"\0": r"\x00"}
_SURROGATES = re.compile(r"\\u(D[89AB][0-9A-F]{2})\\u(D[C-F][0-9A-F]{2})", re.IGNORECASE)
_COUNTED = re.compile(rf"\^({_CLASS}|{_ESCAPE}|\.)\{{(\d+),(\d+)\}}\$")


def mend_patterns(schema: Node, report: Report) -> None:
    if isinstance(pattern := schema.get("pattern"), str):
        # A long repeat is too large to compile, and says no more than a bound on the length.
        counted = _COUNTED.fullmatch(pattern)
        if counted and not _compiles(pattern) and isinstance(schema.get("allOf", []), list):
            pattern = f"^{counted[1]}*$"
            lengths = {"minLength": int(counted[2]), "maxLength": int(counted[3])}
            schema["allOf"] = [*schema.get("allOf", ()), to_node(lengths, schema.at("pattern"))]
        schema["pattern"] = _usable(pattern, schema.at("pattern"), report)
    if isinstance(patterns := schema.get("patternProperties"), Node):
        usable = {_usable(key, patterns.at(key), report): child for key, child in patterns.items()}
        schema["patternProperties"] = patterns.derive(usable)


def _usable(pattern: str, at: Position, report: Report) -> str:
    if _compiles(pattern):
        return pattern
    if _compiles(spelling := _TOKEN.sub(_respelled, _SURROGATES.sub(_character, pattern))):
        return spelling
    message = f"`{pattern}` is not a regular expression that can be enforced."
    is_long = re.search(r"\d{3}\}", pattern)
    fix = "Write it in ECMA-262 syntax" + (", with no repeat this long." if is_long else ".")
    report.error("pattern", at, message, fix)
    return ""


def _respelled(token: re.Match[str]) -> str:
    text = _SPELLINGS.get(token[0], token[0])
    if not text.startswith("["):
        return text
    text = re.sub(_ESCAPE, lambda escape: r"\x00" if escape[0] == r"\0" else escape[0], text)
    return re.sub(r"(\\[wds])-(?!\])", r"\1\\-", text, flags=re.IGNORECASE)


def _character(pair: re.Match[str]) -> str:
    return bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")


def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern})
    except ValueError:
        return False
    return True
