"""From files to a contract. Every function here raises BadSpec with all the errors it found."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from apivow.contract.diagnostics import CannotRun, Diagnostic, suggest
from apivow.contract.model import Contract, Major, Policy, Registries, VersionHeaders, Waiver
from apivow.contract.names import is_major_name
from apivow.contract.nodes import Node, Position, copied
from apivow.contract.settings import Settings
from apivow.load.checks import check_overlaps, check_served_documents, surface_names
from apivow.load.conformance import conforming
from apivow.load.document import MajorFiles, read_major, stand_in_target
from apivow.load.files import Files
from apivow.load.flaws import find_flaws
from apivow.load.pass_through import check_pass_through
from apivow.load.references import Link
from apivow.load.registries import check_answers, read_registries
from apivow.load.renames import check_renames
from apivow.load.security import check_shared_schemes
from apivow.load.settings import read_settings
from apivow.load.sources import AlreadyReported, Sources
from apivow.load.targets import Targets
from apivow.load.tools import read_mcp
from apivow.load.waivers import read_waivers


@dataclass(frozen=True)
class Project:
    contract: Contract
    settings: Settings
    warnings: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Document:
    major: Major
    links: tuple[Link, ...]
    """Its references to other files, and theirs."""
    targets: Targets
    warnings: tuple[Diagnostic, ...]


class NoSpec(CannotRun):
    pass


def load_project(files: Files, spec: str = "spec", *, to_compare: bool = False) -> Project:
    """`to_compare` checks no examples or defaults, and goes on past any error that leaves something
    to compare. Those are returned with the warnings, and as the contract's flaws."""
    sources = Sources(files, to_compare=to_compare)
    settings = read_settings(sources)
    versions = _own_file(sources, spec, "versions") or Node({}, Position(spec))
    errors, scopes = _own_file(sources, spec, "errors"), _own_file(sources, spec, "scopes")
    registries = read_registries(errors, scopes, sources.report)
    found = _major_files(sources, spec, versions)
    majors = {}
    for major_files in found:
        with suppress(AlreadyReported):
            majors[major_files.name] = read_major(major_files, sources, registries).major
    for major in majors.values():
        check_served_documents(major, sources.report)
    check_answers(errors, registries, majors.values(), sources.report)
    check_overlaps(majors.values(), sources.report)
    if not (to_compare or sources.report.failed):
        check_renames(majors.values(), sources.report)
        check_pass_through(majors.values(), sources.report)
    check_shared_schemes(majors.values(), sources.report)
    names = [entry.name for entry in found if is_major_name(entry.name)]
    if not names and not sources.report.failed:
        raise NoSpec(
            f"There is no {spec}/v1/openapi.yaml here. "
            "Run this in a project's folder, or start one with `apivow init`."
        )
    implemented = versions.get("implemented", next(iter(names), ""))
    if names and implemented not in names:
        fix = suggest(implemented, names, f"Name one of: {', '.join(names)}.")
        message = f"`{implemented}` is not a major."
        sources.report.error("major", versions.at("implemented"), message, fix)
    elif implemented in majors and majors[implemented].status == "retired":
        message = f"`{implemented}` is retired, so handlers cannot be written against it."
        fix = "Move `implemented` to a later major first."
        sources.report.error("major", versions.at("implemented"), message, fix)
    mcp = _own_file(sources, spec, "mcp")
    own = {"versions": versions, "errors": errors, "scopes": scopes, "mcp": mcp}
    contract = Contract(
        majors=majors,
        implemented=implemented,
        policy=Policy(**versions.child("policy")),
        waivers=read_waivers(versions),
        headers=VersionHeaders(**versions.child("headers")),
        registries=registries,
        mcp=read_mcp(mcp, majors, sources.report),
        files={stem: node or Node({}, Position(spec)) for stem, node in own.items()},
    )
    diagnostics = sources.diagnostics()
    flaws = find_flaws(sources, diagnostics, [major.document for major in majors.values()], spec)
    return Project(replace(contract, flaws=flaws), settings, diagnostics)


def load_document(
    files: Files, path: str, *, overlay: Node | str | None = None, to_compare: bool = False
) -> Document:
    """A document by itself, as the only major of a project with no registries.

    `overlay` is the overlay itself, or the folder that may hold one.
    """
    sources = Sources(files, to_compare=to_compare)
    if isinstance(overlay, str):
        overlay = _overlay(sources, overlay)
    try:
        alone = MajorFiles("v1", path, Node({}, Position(path)), overlay=overlay, is_bare=True)
        major, links, targets = read_major(alone, sources, Registries())
    except AlreadyReported:
        sources.diagnostics()
        raise
    diagnostics = sources.diagnostics()
    flaws = find_flaws(sources, diagnostics, [major.document], path)
    return Document(replace(major, flaws=flaws), tuple(links), targets, diagnostics)


def is_in_spec(files: Files, path: str) -> bool:
    """Whether a document lies where a spec folder keeps that of a major or a surface."""
    folder, sources = posixpath.dirname(path), Sources(files)
    spec, name = posixpath.split(folder)
    if not folder or sources.find(folder, "openapi") != path:
        return False
    is_usual = posixpath.basename(spec) == "spec" and is_major_name(name)
    return is_usual or bool(sources.find(spec or ".", "versions"))


def entry_for(files: Files, path: str) -> str:
    """The openapi.yaml above a document that is only a reference to it, or else the document."""
    sources = Sources(files)
    for folder in PurePosixPath(path).parents:
        if (entry := sources.find(str(folder), "openapi")) and entry != path:
            with suppress(AlreadyReported):
                if is_in_spec(files, entry) and stand_in_target(entry, sources) == path:
                    return entry
    return path


def has_overlay(files: Files, folder: str) -> bool:
    return bool(Sources(files).find(folder, "overlay"))


def load_waivers(files: Files, spec: str) -> tuple[Waiver, ...]:
    """Those that can be read, whatever is wrong with the rest."""
    return read_waivers(_own_file(Sources(files), spec, "versions") or Node({}, Position(spec)))


def _own_file(sources: Sources, folder: str, stem: str) -> Node | None:
    if path := sources.find(folder, stem):
        sources.own_files.add(path)
        with suppress(AlreadyReported):
            return conforming(sources.read_top_file(path), path, stem, sources.report)
    return None


def _overlay(sources: Sources, folder: str) -> Node | None:
    """It is part of the document. One that is blank is an error, as a failed export leaves it."""
    if path := sources.find(folder, "overlay"):
        with suppress(AlreadyReported):
            written = sources.read_top_file(path) or Node({}, Position(path))
            return conforming(copied(written), path, "overlay", sources.report)
    return None


def _major_files(sources: Sources, spec: str, versions: Node) -> list[MajorFiles]:
    majors, surfaces = versions.child("majors"), versions.child("surfaces")
    folders = [name for name in sources.files.names(spec) if is_major_name(name)]
    names = sorted({*majors, *folders}, key=lambda name: int(name[1:]))
    found = []
    for name in (*names, *surface_names(surfaces, sources.report)):
        folder, entries = f"{spec}/{name}", majors if is_major_name(name) else surfaces
        if path := sources.find(folder, "openapi"):
            entry = entries.child(name) if name in entries else Node({}, Position(path))
            protocol, numbers = (_own_file(sources, folder, s) for s in ("protocol", "protobuf"))
            overlay = _overlay(sources, folder)
            found.append(MajorFiles(name, path, entry, protocol, numbers, overlay))
            if entries and name not in entries:
                message = f"{folder} is not listed under `majors`."
                sources.report.error("major", versions.at("majors"), message, f"Add `{name}:`.")
        elif name in entries:
            message = f"{folder}/openapi.yaml does not exist."
            sources.report.error("major", entries.at(name), message, "Create it.")
    return found
