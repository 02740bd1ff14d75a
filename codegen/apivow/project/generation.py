"""`generated/` and the handler stubs, from a loaded project."""

from pathlib import Path

from apivow.emit import emit
from apivow.load import Project
from apivow.load.conformance import format_schemas
from apivow.project.field_numbers import require_numbers
from apivow.project.pairing import adaptations
from apivow.project.tree import Tree


class Generation:
    def __init__(self, root: Path, project: Project) -> None:
        require_numbers(project.contract)
        output = emit(project.contract, project.settings, adaptations(project.contract))
        editor_schemas = {f"editor/{name}.json": text for name, text in format_schemas().items()}
        self.tree = Tree(root / "generated", output.generated | editor_schemas)
        self._root = root
        self._stubs = output.stubs

    def write_stubs(self) -> list[str]:
        """Those that were missing. A package of the same name stands in for a module."""
        written = []
        for path, text in self._stubs.items():
            file = self._root / path
            if not (file.exists() or file.is_symlink() or file.with_suffix("").is_dir()):
                file.parent.mkdir(parents=True, exist_ok=True)
                draft = file.with_name(f".{file.name}.draft")
                draft.write_bytes(text.encode())
                draft.rename(file)
                written.append(path)
        return written
