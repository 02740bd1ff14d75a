"""What an argument of `diff` names: a file or a folder, here or at a git ref, or standard input."""

import os
import posixpath
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import click

from apivow.cli.output import printable
from apivow.compat.config import Config, config_from
from apivow.contract.diagnostics import BadSpec, CannotRun
from apivow.contract.model import Major
from apivow.load import (
    NoSpec,
    Project,
    entry_for,
    has_overlay,
    is_in_spec,
    load_document,
    load_project,
)
from apivow.load.config import load_config
from apivow.load.files import MAX_FILE_BYTES, Files, Folder, OutsideProject, Piped, reach_of
from apivow.load.git import Commit, Repository


@dataclass(frozen=True)
class Revision:
    name: str
    """As it was given."""
    files: Files
    path: str
    """Of the document or the spec folder, within `files`."""
    is_folder: bool
    root: str = "."
    """The way from the current folder to `files`, were they checked out."""
    origin: str | None = None
    """`REF:FOLDER/`, for files at a git ref."""
    takes_overlay: bool = False
    """Whether an overlay beside the document is apivow's. Other tools use that name too."""

    @property
    def folder(self) -> str:
        """Of the document, within `files`."""
        return posixpath.dirname(self.path) or "."

    def has_overlay(self) -> bool:
        return self.takes_overlay and has_overlay(self.files, self.folder)

    def project(self) -> Project:
        try:
            with self.errors_placed():
                return load_project(self.files, self.path, to_compare=True)
        except NoSpec:
            raise NoSpec(
                f"{self.name} holds neither v1/openapi.yaml nor a spec/ with one."
            ) from None

    def document(self) -> Major:
        overlay = self.folder if self.takes_overlay else None
        if not (overlay or isinstance(self.files, Piped)) and has_overlay(self.files, self.folder):
            note = f"The overlay beside `{self.name}` is not applied, as it is no project's."
            click.echo(printable(note), err=True)
        with self.errors_placed():
            return load_document(self.files, self.path, overlay=overlay, to_compare=True).major

    def config(self) -> Config:
        """A project's own, or the file itself."""
        with self.errors_placed():
            node = load_config(self.files, path=None if self.is_folder else self.path)
        return config_from(node)

    @contextmanager
    def errors_placed(self) -> Iterator[None]:
        try:
            yield
        except BadSpec as bad:
            start = self.origin or f"{self.root}/"
            raise BadSpec(
                replace(found, position=found.position.under(start)) for found in bad.diagnostics
            ) from None


def revision_of(argument: str, *, is_baseline: bool = False) -> Revision:
    if argument == "-":
        return _piped(is_baseline)
    ref, colon, path = argument.partition(":")
    if not colon or ref.startswith(".") or Path(argument).is_absolute():  # No ref starts so.
        return _on_disk(argument)
    if not os.path.lexists(argument):
        return _at_ref(ref, path)
    try:
        _at_ref(ref, path)
    except CannotRun:
        return _on_disk(argument)
    # Were the file to win, a change could add one and so choose its own baseline.
    raise CannotRun(
        f"`{argument}` names both a file here and a path at the git ref `{ref}`. "
        f"Write `./{argument}` for the file, or `{ref}^0:{path}` for the ref."
    )


def with_overlays(old: Revision, new: Revision) -> tuple[Revision, Revision]:
    """If either document is in a spec folder, the other may be a copy, so both take overlays."""
    if not (old.takes_overlay or new.takes_overlay):
        return old, new
    for piped, other in ((old, new), (new, old)):
        if isinstance(piped.files, Piped):
            if other.has_overlay():
                raise CannotRun(
                    f"`{other.name}` has an overlay, and a document on standard input has none "
                    "to compare it with. Give that document as REF:PATH, or as a file."
                )
            return old, new
    return replace(old, takes_overlay=True), replace(new, takes_overlay=True)


def surroundings(revision: Revision) -> Revision:
    """The folder whose config governs it: a project's own, or else the current one at its ref."""
    if revision.is_folder:
        return revision
    if isinstance(commit := revision.files, Commit) and revision.origin:
        prefix = commit.repository.prefix
        return Revision(".", commit.under(prefix), ".", True, origin=revision.origin + prefix)
    return Revision(".", Folder(Path()), ".", True)


def _on_disk(argument: str) -> Revision:
    given = Path(argument)
    if not given.exists():
        raise CannotRun(f"`{argument}` does not exist.")
    named = given.parent.resolve() / given.name
    if given.is_file():
        within = named.relative_to(named.anchor).as_posix()
        entry = Path(named.anchor, entry_for(Folder(Path(named.anchor)), within))
        given, named = Path(os.path.normpath(given / os.path.relpath(entry, named))), entry
    path = named.resolve()
    project = named.parent.parent.parent
    takes_overlay = is_in_spec(Folder(project), named.relative_to(project).as_posix())
    if takes_overlay and has_overlay(Folder(named.parent), "."):
        path = named  # A link's overlay lies beside the link.
    if not path.is_dir():
        root = reach_of(path)
    elif (path / "spec").is_dir():
        root = path
    else:
        root = path.parent
    within = "spec" if root == path else path.relative_to(root).as_posix()
    shown = (given / os.path.relpath(root, path)).as_posix()
    return Revision(argument, Folder(root), within, path.is_dir(), shown, None, takes_overlay)


def _at_ref(ref: str, path: str) -> Revision:
    """As in git, the path starts at the top of the repository, or with `./` at this folder."""
    name = f"{ref}:{path}"
    try:
        if not ref:
            raise CannotRun("It has no ref before its colon.")
        repository = Repository(Path())
        top = Commit(repository, repository.commit_named(ref), "")
    except CannotRun as error:
        raise CannotRun(f"`{name}` is neither a file here nor a git REF:PATH. {error}") from None
    is_relative = path.split("/")[0] in (".", "..")
    within = posixpath.normpath(repository.prefix + path if is_relative else path)
    try:
        if not top.holds(within):
            is_near = top.holds(repository.prefix + path)
            advice = f" Did you mean `{ref}:./{path}`, from this folder?" * is_near
            raise CannotRun(f"There is no `{within}` in the repository at `{ref}`.{advice}")
        is_folder = bool(top.names(within))
        is_project = is_folder and bool(top.names(f"{within}/spec"))
    except OutsideProject:
        raise CannotRun(f"`{name}` leads out of the repository.") from None
    folder = ""
    if is_folder:
        folder, within = (within, "spec") if is_project else posixpath.split(within)
    else:
        within = entry_for(top, within)
    prefix = "" if folder in ("", ".") else f"{folder}/"
    root = posixpath.relpath(f"/{prefix}", f"/{repository.prefix}")
    files, origin = top.under(prefix), f"{ref}:{prefix}"
    return Revision(name, files, within, is_folder, root, origin, is_in_spec(files, within))


def _piped(is_baseline: bool) -> Revision:
    """A baseline must not take its parts from the working tree, which holds their new state."""
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if not data.strip():
        raise CannotRun("Standard input is empty.")
    files = Piped(data, None if is_baseline else Folder(Path()))
    return Revision("-", files, files.path, False)
