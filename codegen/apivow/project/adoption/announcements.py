"""How a service that apivow generates differs from what its document alone would suggest."""

from collections.abc import Iterator

from apivow.common.schemas import OPENING
from apivow.common.settings import Settings
from apivow.contract.grammar import objects
from apivow.contract.model import Major, Operation
from apivow.contract.model.operations import served_by_route
from apivow.contract.nodes import Node, resolve
from apivow.contract.schemas import descendants
from apivow.load import Document
from apivow.project.adoption.proposals import Announcement, listed


def announcements(document: Document) -> Iterator[Announcement]:
    topics = {
        "URLs": _urls,
        "Security": _security,
        "Values": _values,
        "Media types": _media_types,
        "Errors": _errors,
        "Limits": _limits,
        "Additions": _additions,
    }
    for topic, texts in topics.items():
        yield from (Announcement(topic, text) for text in texts(document.major))


def _labels(operations: list[Operation]) -> str:
    return listed([operation.label for operation in operations])


def _urls(major: Major) -> Iterator[str]:
    home = f"`{major.prefix or '/'}`"
    yield (
        f"Paths are served under {home}, on any host, and only as they are written: another "
        "letter case or a trailing slash gets 404. `prefix` in spec/versions.yaml moves them."
    )
    paths = [server.path for server in major.servers[1:] if server.origin or server.path]
    if others := [path or "/" for path in paths if path.rstrip("/") != major.prefix]:
        yield f"Nothing is served under {listed(others)}, until you add it to `aliases` there."
    first = major.document["servers"][0] if major.servers else {"url": ""}
    if variables := [part for part in first["url"].split("//")[-1].split("/")[1:] if "{" in part]:
        yield f"In the server's path, {listed(variables)} takes only its default value."
    if moved := [operation for operation in major.operations if operation.own_servers]:
        yield f"The own `servers` of {_labels(moved)} are ignored, so these are under {home} too."
    served = served_by_route(major.operations)
    if shadowed := [op for op in major.operations if served[op.route()] is not op]:
        yield f"No request reaches {_labels(shadowed)}, since another operation has the same URL."


def _security(major: Major) -> Iterator[str]:
    usable = {name for name, scheme in major.schemes.items() if scheme.kind != "unsupported"}
    guarded = [operation for operation in major.operations if operation.needs_credentials]
    names = [name for op in major.operations for requirement in op.security for name in requirement]
    if needed := [name for name in names if name in usable]:
        yield (
            f"`security` is enforced, scopes included. No credential for {listed(needed)} is "
            "accepted until you give it an authenticator in handlers/app.py."
        )
    if shut := [op for op in guarded if not any(need.keys() <= usable for need in op.security)]:
        yield f"Nobody can call {_labels(shut)}, for want of a scheme that is defined and served."
    if open_ := [operation for operation in major.operations if not operation.needs_credentials]:
        which = _labels(open_) if guarded else "every operation"
        yield f"Anyone can call {which}, since the document demands no credentials there."
    if by_hand := [op for op in major.operations if _takes_authorization(op, major.document)]:
        yield (
            f"The `Authorization` parameter of {_labels(by_hand)} is ignored, as OpenAPI says. "
            "Declare a security scheme in its place."
        )
    if any(s.location == "cookie" or s.key == "basic" for s in major.schemes.values()):
        yield "A page on another origin gets 403 if it writes with a cookie or Basic credentials."
    yield "No CORS headers are sent until you set `cors_origins` in pyproject.toml."


def _takes_authorization(operation: Operation, document: Node) -> bool:
    entries = (*operation.path_item.get("parameters", ()), *operation.node.get("parameters", ()))
    nodes = (resolve(entry, document)[0] for entry in entries)
    return any((node["in"], node["name"].lower()) == ("header", "authorization") for node in nodes)


def _values(major: Major) -> Iterator[str]:
    yield (
        'Requests are held to their schemas, formats included, and JSON is not coerced: "5" is no '
        "integer. A response that breaks its schema, or has an undeclared status, becomes a 500."
    )
    schemas = list(descendants(*objects(major.document, "schema")))
    if any(schema.get("properties") and schema.keys().isdisjoint(OPENING) for schema in schemas):
        yield (
            "Properties that a schema does not declare are dropped from requests and responses, "
            "unless it has `additionalProperties`."
        )
    yield "Query parameters, headers and cookies that are not declared are left out of a request."
    if any(schema.get("readOnly") or schema.get("writeOnly") for schema in schemas):
        yield "Requests lose their `readOnly` properties, and responses their `writeOnly` ones."
    if any("default" in schema for schema in schemas):
        yield "Defaults are filled in, in responses too."


def _media_types(major: Major) -> Iterator[str]:
    if any(operation.body for operation in major.operations):
        yield "A request body in a media type that its operation does not list is refused."
    unchecked = [
        content.media_type.essence
        for operation in major.operations
        for content in (*operation.request_contents, *operation.response_contents)
        if content.kind == "binary" and major.schemas.types(content.schema) <= {"object", "array"}
    ]
    if unchecked:
        yield f"Handlers get and return {listed(unchecked)} as bytes, unchecked by any schema."


def _errors(major: Major) -> Iterator[str]:
    yield (
        "apivow itself answers an invalid request, a bad credential, an unknown path or method and "
        "a crash, declared or not. `error_body` in spec/versions.yaml names the body that it uses "
        "where the operation declares none. An operation with no handler gets 501."
    )


def _limits(major: Major) -> Iterator[str]:
    limits = Settings()
    yield (
        f"A body over {limits.max_body_bytes >> 20} MiB gets 413, and JSON with over "
        f"{limits.max_body_values:,} values or {limits.max_nesting} levels is refused. These, and "
        "the limits on headers and slow clients, are settings in pyproject.toml."
    )


def _additions(major: Major) -> Iterator[str]:
    yield (
        f"Anyone can read {major.prefix}/openapi.json and {major.prefix}/reference.html, unless "
        "you set `serve_documents: false` in spec/versions.yaml."
    )
    yield "Responses get `Api-Version` and `X-Request-Id`, and HEAD is answered wherever GET is."
    if deprecated := [operation for operation in major.operations if operation.deprecated]:
        yield f"The responses of {_labels(deprecated)} get a `Deprecation` header."
    if hidden := [operation for operation in major.operations if not operation.is_public]:
        yield f"The published document and the SDKs leave out {_labels(hidden)}, as marked."
