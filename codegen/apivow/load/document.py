"""One OpenAPI document, with its protocol, as a major."""

import re
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from apivow.common.paths import template_of
from apivow.contract.diagnostics import Report
from apivow.contract.extensions import ERROR_VALUES, error_values_in
from apivow.contract.grammar import places
from apivow.contract.model import Major, Registries, Server
from apivow.contract.names import is_major_name
from apivow.contract.nodes import Node, Position
from apivow.load.access import lift_access_keywords
from apivow.load.bundling import Bundler
from apivow.load.checks import (
    check_own_servers,
    check_paths,
    check_webhooks,
    with_unique_ids,
)
from apivow.load.closed_bases import open_closed_bases
from apivow.load.deprecations import notice_in_force, read_deprecation
from apivow.load.dialect import Dialect
from apivow.load.error_body import check_error_values, read_error_body
from apivow.load.flaws import drop_dangling_references
from apivow.load.inheritance import spell_out_subtypes
from apivow.load.loops import cut_loops
from apivow.load.multi_segment import respell_multi_segment_paths
from apivow.load.nulls import admit_listed_nulls
from apivow.load.operations import OperationReader
from apivow.load.placement import (
    check_placement,
    inherit_keys,
    mentions_our_keys,
    set_aside_lookalikes,
)
from apivow.load.protocol import read_protocol
from apivow.load.references import Link, Resolver
from apivow.load.registries import fill_enums, read_published_registries
from apivow.load.repairs import (
    adopt_azure_paths,
    declare_path_parameters,
    repair,
    restore_backports,
)
from apivow.load.samples import check_samples
from apivow.load.sdk_keys import check_sdk_keys
from apivow.load.socket import read_socket
from apivow.load.sources import AlreadyReported, Sources
from apivow.load.structure import check_document, check_schemas
from apivow.load.swagger import from_swagger
from apivow.load.swagger.extensions import respell_extensions
from apivow.load.targets import Targets


class MajorFiles(NamedTuple):
    name: str
    document: str
    entry: Node
    """Its entry in versions.yaml."""
    protocol: Node | None = None
    field_numbers: Node | None = None
    overlay: Node | None = None
    is_bare: bool = False
    """It stands outside any project, so it may have been written for other tools."""


class Reading(NamedTuple):
    major: Major
    links: list[Link]
    targets: Targets


def read_major(files: MajorFiles, sources: Sources, registries: Registries) -> Reading:
    """Raises AlreadyReported if the document cannot be read at all."""
    report = sources.report
    resolver = _resolver_for(files, sources)
    if files.overlay:
        # Most specs have none, and need not wait for JSONPath to be imported.
        from apivow.load.overlay import apply_overlay

        apply_overlay(files.overlay, resolver, report)
    _require_known_version(written := resolver.read(resolver.file), resolver.file, report)
    is_swagger = "swagger" in written
    is_foreign = files.is_bare and sources.to_compare
    if is_swagger:
        written = from_swagger(resolver, report, is_served=not is_foreign)
    bundler = Bundler(written, resolver, report)
    protocol = (
        read_protocol(files.protocol, bundler, registries, report) if files.protocol else None
    )
    restore_backports(bundler.document)
    adopt_azure_paths(bundler.document, report)
    document = bundler.bundle()
    if is_swagger:
        respell_extensions(document)
    has_keys = mentions_our_keys(sources.texts.values())
    if has_keys and is_foreign:
        set_aside_lookalikes(document)
    _normalise(document, registries, sources, has_keys=has_keys)
    entry, servers = files.entry, tuple(map(_server, document.get("servers", ())))
    status = entry.get("status", "stable")
    deprecation = read_deprecation(entry.child("deprecation"), report)
    notice = notice_in_force(deprecation, status in ("deprecated", "retired"), None)
    reader = OperationReader(document, registries, notice, report)
    if not sources.to_compare and not report.failed:
        check_samples(document, reader.schemas, report)
    operations = with_unique_ids(reader.served(), report)
    check_paths(operations, report)
    if not sources.to_compare and not report.failed:
        check_sdk_keys(operations, reader.schemas, report)
    prefix = _prefix(entry["prefix"] if "prefix" in entry else _server_path(servers))
    aliases = dict.fromkeys(map(_prefix, entry.get("aliases", ())))
    major = Major(
        name=files.name,
        status=status,
        prefix=prefix,
        aliases=tuple(alias for alias in aliases if alias != prefix),
        released=date.fromisoformat(entry["released"]) if "released" in entry else None,
        serves_documents=entry.get("serve_documents", True),
        allows_cors=entry.get("cors", True),
        has_sdk=status != "retired" and entry.get("sdk", is_major_name(files.name)),
        deprecation=deprecation,
        notice=notice,
        servers=servers,
        error_body=read_error_body(entry, document, reader.schemas, report),
        error_values=error_values_in(document.get(ERROR_VALUES)) or {},
        operations=operations,
        webhooks=reader.webhooks(),
        schemes=reader.schemes,
        schemas=reader.schemas,
        protocol=protocol,
        published_registries=read_published_registries(document),
        document=document,
        position=entry.position,
    )
    if not sources.to_compare and not report.failed:
        check_error_values(major, report)
        check_own_servers(major, report)
        check_webhooks(major, report)
    socket = read_socket(major, files.field_numbers, registries, report)
    targets = Targets(resolver, bundler.origins())
    return Reading(replace(major, socket=socket), resolver.links, targets)


def stand_in_target(path: str, sources: Sources) -> str | None:
    """A file that holds nothing but a reference stands for the document that it names."""
    top = sources.read_top_file(path)
    if not (isinstance(top, Node) and list(top) == ["$ref"]):
        return None
    if not (address := Resolver(sources, path).find(top)) or address.tokens:
        message, fix = "This reference names no whole file.", "Give the document's path."
        sources.report.error("unreadable", top.at("$ref"), message, fix)
        raise AlreadyReported(path)
    return address.file


def _resolver_for(files: MajorFiles, sources: Sources) -> Resolver:
    resolver = Resolver(sources, files.document, is_edited=bool(files.overlay))
    if target := stand_in_target(files.document, sources):
        resolver.file = target
        resolver.stand_ins.add(files.document)
    if not isinstance(document := sources.read(resolver.file), Node):
        _require_known_version(document, resolver.file, sources.report)
    return resolver


def _require_known_version(document: object, file: str, report: Report) -> None:
    node = document if isinstance(document, Node) else Node({}, Position(file))
    if "swagger" in node:
        if str(node["swagger"]) in ("2", "2.0") and "openapi" not in node:
            return
        fix = 'Write either `swagger: "2.0"` or `openapi: 3.1.0`.'
        report.error("version", node.at("swagger"), "This is not a Swagger 2.0 document.", fix)
    elif not re.fullmatch(r"3\.[012](\.\S+)?", str(node.get("openapi"))):
        message = "This is not an OpenAPI 3.0, 3.1 or 3.2 document, nor Swagger 2.0."
        report.error("version", node.at("openapi"), message, "Start it with `openapi: 3.1.0`.")
    else:
        return
    raise AlreadyReported(file)


def _normalise(document: Node, registries: Registries, sources: Sources, *, has_keys: bool) -> None:
    report = sources.report
    document["openapi"] = str(document["openapi"])
    repair(document, report)
    dialect = Dialect(document["openapi"], report)
    check_document(document, report, to_compare=sources.to_compare)
    if has_keys:
        check_placement(document, report)
        inherit_keys(document, registries, report)
    roots = []
    for holder, key, kind in places("document", document):
        if kind == "schema":
            holder[key] = dialect.upgrade(holder[key])
            roots.append(holder[key])
    check_schemas(roots, report)
    if has_keys:
        fill_enums(roots, registries, report)
    spell_out_subtypes(document.child("components").child("schemas"), roots)
    cut_loops(document, report)
    if report.failed:
        drop_dangling_references(document)
    respell_multi_segment_paths(document, report)
    declare_path_parameters(document, report)
    components = document.child("components").child("schemas")
    admit_listed_nulls(roots, components)
    open_closed_bases(components)
    lift_access_keywords(roots, components)


def _server(node: Node) -> Server:
    url = node["url"]
    for name, variable in node.child("variables").items():
        url = url.replace(f"{{{name}}}", variable["default"])
    # Not `urlsplit`, which refuses a placeholder such as `[host]`.
    url = template_of(url)
    path = re.sub(r"^[^/]*//[^/]*", "", url)
    return Server(origin=url.removesuffix(path), path=path)


def _server_path(servers: tuple[Server, ...]) -> str:
    """A first segment with no slash before it is a host."""
    path = re.sub(r"^[^/.][^/]*", "", servers[0].path) if servers else ""
    return "" if "{" in path else path.lstrip(".")


def _prefix(text: str | None) -> str:
    return f"/{(text or '').strip('/')}".rstrip("/")
