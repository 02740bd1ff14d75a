"""An existing document and the files that it refers to, as a project's first major."""

import posixpath
import re
from dataclasses import dataclass, replace
from json import detect_encoding
from pathlib import Path
from urllib.parse import quote, unquote

from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.contract.model import Major
from apivow.ir.error_bodies import usual_error_body
from apivow.load import load_document
from apivow.load.bundling import Link
from apivow.load.files import Folder, reach_of

_HOME = "spec/v1"


@dataclass(frozen=True)
class Adoption:
    files: dict[str, bytes]
    prefix: str
    error_body: str
    major: Major


def adopt(document: Path, root: Path | None = None) -> Adoption:
    """References may lead anywhere under `root`: by default its repository, or else its folder."""
    document = document.resolve()
    root = root.resolve() if root else reach_of(document)
    if not document.is_relative_to(root):
        raise CannotRun(f"{document} is not under {root}.")
    main = document.relative_to(root).as_posix()
    try:
        loaded = load_document(Folder(root), main)
    except BadSpec as bad:
        fix = "Name a folder that holds both files with `--root`, or copy a remote file there."
        raise BadSpec(
            replace(found, fix=fix) if found.rule == "outside" else found
            for found in bad.diagnostics
        ) from None
    sources = sorted({main, *(link.file for link in loaded.links)})
    homes = {source: _home(source, main) for source in sources}
    files = {}
    for source, home in homes.items():
        links = {link for link in loaded.links if link.position.file == source}
        files[home] = _relinked((root / source).read_bytes(), links, homes)
    return Adoption(files, loaded.major.prefix, usual_error_body(loaded.major), loaded.major)


def _home(source: str, main: str) -> str:
    if source == main:
        return f"{_HOME}/openapi{'.json' if main.lower().endswith('.json') else '.yaml'}"
    relative = posixpath.relpath(source, posixpath.dirname(main) or ".")
    is_reserved = relative.partition(".")[0] in ("openapi", "protocol")
    return (
        f"{_HOME}/shared/{source}"
        if relative.startswith("../") or is_reserved
        else f"{_HOME}/{relative}"
    )


def _relinked(data: bytes, links: set[Link], homes: dict[str, str]) -> bytes:
    """The file as it is, but for references whose targets have moved in relation to it."""
    moved = {}
    for link in links:
        source, old = link.position.file, link.ref.partition("#")[0]
        new = posixpath.relpath(homes[link.file], posixpath.dirname(homes[source]))
        folder = posixpath.dirname(source) or "."
        # The others name an `$id`, which moves with its schema.
        is_path = posixpath.normpath(posixpath.join(folder, unquote(old))) == link.file
        if is_path and new != posixpath.relpath(link.file, folder):
            moved[old] = quote(new)
    if not moved:
        return data
    paths = "|".join(map(re.escape, moved))
    value = re.compile(rf"""(:\s*(?:[>|]-?\s+)?["']?)({paths})(?=[#"',}}\s]|$)""")
    text = data.decode(detect_encoding(data))
    return value.sub(lambda found: found[1] + moved[found[2]], text).encode()
