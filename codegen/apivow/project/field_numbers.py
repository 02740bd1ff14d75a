"""Each major's protobuf.yaml, which only grows."""

from pathlib import Path
from typing import Any

import yaml

from apivow.contract.diagnostics import BadSpec, Diagnostic
from apivow.contract.model import Contract
from apivow.ir.protobuf import Layout, layout_of
from apivow.project.tree import write_whole
from apivow.project.yaml_edits import text_of, with_members

_HEAD = "# protobuf field numbers. `apivow generate` adds new ones; never change or remove one.\n"


def record_numbers(root: Path, contract: Contract) -> list[str]:
    """Returns the files that grew."""
    grown = []
    for layout in (layout for layout in _layouts(contract) if layout.unrecorded):
        file = root / layout.recorded.position.file
        text = text_of(file.read_bytes()) if file.exists() else _HEAD
        for name in (name for name in layout.unrecorded if name in layout.recorded):
            top: Any = yaml.compose(text, yaml.SafeLoader)
            section = next(value for key, value in top.value if key.value == name)
            text = with_members(text, section, layout.unrecorded[name])
        if new := {k: v for k, v in layout.unrecorded.items() if k not in layout.recorded}:
            text = with_members(text, yaml.compose(text, yaml.SafeLoader), new)
        write_whole(file, text)
        grown.append(layout.recorded.position.file)
    return grown


def require_numbers(contract: Contract) -> None:
    missing = tuple(
        Diagnostic(
            layout.recorded.at(name),
            "field-number",
            f"`{name}` has no field number for {', '.join(f'`{key}`' for key in numbers)}.",
            "Run `apivow generate`, which records it, and commit this file.",
        )
        for layout in _layouts(contract)
        for name, numbers in layout.unrecorded.items()
    )
    if missing:
        raise BadSpec(missing)


def _layouts(contract: Contract) -> list[Layout]:
    return list(filter(None, map(layout_of, contract.majors.values())))
