"""The published `openapi.json`: one OpenAPI 3.1 file, with the registries folded in."""

from typing import Any

from apivow.common.paths import variables_of
from apivow.contract.grammar import objects
from apivow.contract.model import Operation
from apivow.contract.nodes import Node, copied, drop_empty, resolve
from apivow.contract.schemas import descendants
from apivow.emit.documents.backport import backport, backport_schema
from apivow.emit.documents.component_names import rename_components
from apivow.emit.documents.json_lines import lists_of_items
from apivow.emit.documents.responses import Responses
from apivow.emit.documents.visibility import withhold_operations, withhold_traces
from apivow.ir.publication import Publication, notice_fields


def openapi_document(publication: Publication) -> Node:
    document: Node = copied(publication.major.document.without("jsonSchemaDialect"))
    for _, media, schema in lists_of_items(publication.major, document):
        media.setdefault("schema", schema)
    document.update(openapi="3.1.0", servers=copied(publication.servers()))
    document["paths"] = document.child("paths")
    for inlined in ("pathItems", "mediaTypes"):
        document.child("components").pop(inlined, None)
    withhold_operations(document)
    responses = Responses(document, publication)
    for operation in publication.operations:
        item = document["paths"][operation.path]
        node = item.child("additionalOperations").get(operation.method)
        node = node or item[operation.method.lower()]
        _describe(node, operation, publication)
        responses.complete(operation, node["responses"])
        for holder in (item, node):
            _drop_ignored_parameters(holder, operation.path, document)
    withhold_traces(document, publication)
    _fold_registries(document, publication)
    for schema in descendants(*objects(document, "schema")):
        publication.fold_registry(schema)
        backport_schema(schema)
    rename_components(document)
    backport(document)
    return document


def _describe(node: Node, operation: Operation, publication: Publication) -> None:
    node["operationId"] = operation.id
    # `x-errors` only means something beside an errors.yaml.
    node.pop("x-errors", None)
    if codes := [name for names in publication.errors_of(operation).values() for name in names]:
        node["x-error-codes"] = codes
    node |= drop_empty(
        deprecated=bool(operation.notice), **{"x-deprecation": notice_fields(operation.notice)}
    )


def _drop_ignored_parameters(holder: Node, path: str, document: Node) -> None:
    """The loader lets a repeated parameter pass, and one that the path lacks."""
    kept: dict[tuple[str, str], Any] = {}
    for entry in holder.get("parameters", ()):
        parameter = resolve(entry, document)[0]
        if parameter["in"] != "path" or parameter["name"] in variables_of(path):
            kept[parameter["in"], parameter["name"]] = entry
    if "parameters" in holder:
        holder["parameters"] = list(kept.values())


def _fold_registries(document: Node, publication: Publication) -> None:
    scopes = publication.scopes()
    for scheme in objects(document, "securityScheme"):
        for flow in scheme.child("flows").values():
            if isinstance(flow, Node):
                registered = {name: scope.get("description", "") for name, scope in scopes.items()}
                flow["scopes"] = registered | flow.child("scopes")
    document["x-majors"] = publication.majors()
    if registries := drop_empty(errors=publication.errors(), scopes=scopes):
        document["x-registries"] = registries
