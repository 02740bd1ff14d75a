"""Additions to YAML or JSON text that leave the rest, comments included, as it was."""

import json
from collections.abc import Mapping

import yaml


def with_members(text: str, mapping: yaml.Node | None, members: Mapping[str, object]) -> str:
    if isinstance(mapping, yaml.MappingNode) and mapping.flow_style:
        at = text.index("{", mapping.start_mark.index) + 1
        return text[:at] + json.dumps(members)[1:-1] + ", " * bool(mapping.value) + text[at:]
    newline = "\r\n" if "\r\n" in text else "\n"
    text += newline * bool(text and not text.endswith("\n"))
    at = text.index("\n", _end_of(mapping) - 1) + 1 if mapping else len(text)
    indent = " " * mapping.value[0][0].start_mark.column if mapping else ""
    lines = yaml.safe_dump(members, sort_keys=False).splitlines()
    return text[:at] + "".join(indent + line + newline for line in lines) + text[at:]


def _end_of(node: yaml.Node) -> int:
    """Where its last value ends. A block's own end is after any comments that follow it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return max(_end_of(child) for child in node.value[-1])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end_of(node.value[-1])
    return int(node.end_mark.index)


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data))
