"""`generated/` and the handler stubs, from a loaded project."""

import json
from pathlib import Path

from apivow.compat import fits
from apivow.contract.memo import Memo
from apivow.emit import emit
from apivow.emit.python.formatting import formatted
from apivow.ir.api import apis_of
from apivow.load import Project
from apivow.load.conformance import format_schemas
from apivow.project.field_numbers import require_numbers
from apivow.project.missing_converters import WantedDefinition
from apivow.project.stubs import missing_stubs, write_stubs
from apivow.project.tree import Tree


class Generation:
    def __init__(self, root: Path, project: Project, memo: Memo | None = None) -> None:
        require_numbers(project.contract)
        apis = apis_of(project.contract)
        with (memo or Memo()).active():
            output = emit(project.contract, project.settings, apis, fits(project.contract, apis))
        editor_schemas = {
            f"editor/{name}.json": json.dumps(schema, indent=2) + "\n"
            for name, schema in format_schemas().items()
        }
        self.tree = Tree(root / "generated", output.generated | editor_schemas)
        self._root = root
        self.stubs = output.stubs
        self.converters = [
            WantedDefinition(own.file, own.name, own.signature, own.description, own.listed)
            for own in output.stubs.converters
        ]

    def write_stubs(self) -> list[str]:
        files = self.stubs.files_beside(lambda path: (self._root / path).is_file())
        return write_stubs(self._root, formatted(files)) if missing_stubs(self._root, files) else []
