"""What a file of converters lacks, because it was written before the spec called for that."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WantedDefinition:
    file: str
    name: str
    signature: str
    description: str
    listed: tuple[str, ...]
    """The texts that a constant's value must hold."""

    def is_in(self, text: str) -> bool:
        """It may also be imported, and a star may import any."""
        if "import *" in text:
            return True
        if not (found := re.search(rf"\b{self.name}\b[^=\n]*(=[^)]*)?", text)):
            return False
        return not found[1] or all(item in found[1] for item in self.listed)


def missing_converters(root: Path, wanted: Iterable[WantedDefinition]) -> list[WantedDefinition]:
    return [
        own
        for own in wanted
        if (file := root / own.file).is_file() and not own.is_in(file.read_text("utf-8", "replace"))
    ]
