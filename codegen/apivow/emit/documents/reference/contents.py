"""What the page shows, as JSON. Each `html` is safe markup; everything else is text."""

from collections.abc import Iterable
from typing import Any

from apivow.common import webhook_signatures
from apivow.common.schemas import BOUND_TESTS
from apivow.common.styles import json_text
from apivow.contract.deprecations import deprecation_of
from apivow.contract.extensions import KNOWN_VALUES, REGISTRY_KEYS
from apivow.contract.model import (
    Content,
    Message,
    Operation,
    Parameter,
    Response,
    Socket,
    main_content,
)
from apivow.contract.names import words
from apivow.contract.nodes import Node, drop_empty, referenced_name, to_node
from apivow.contract.schemas import ASSERTIONS, CHOICES, map_subschemas
from apivow.emit.documents.reference.console import console_fields
from apivow.emit.documents.reference.curl import curl_command
from apivow.emit.documents.reference.prose import prose
from apivow.ir.document_paths import public_places
from apivow.ir.error_bodies import PROBLEM, PROBLEM_TYPE, ErrorBody
from apivow.ir.examples import LOCAL_ORIGIN, example_origin
from apivow.ir.publication import Publication, notice_fields, public
from apivow.ir.sdk.examples import SdkExamples

_LONGEST_TITLE = 100
_LARGEST_EXACT = 2**53

_SHOWN = (
    ASSERTIONS
    | {"$ref", "allOf", *CHOICES, "properties", "additionalProperties", "items", "prefixItems"}
    | {"patternProperties", "propertyNames"}
    | {"title", "default", "deprecated", "readOnly", "writeOnly"}
    | {KNOWN_VALUES, *REGISTRY_KEYS}
)


class Contents:
    def __init__(self, publication: Publication, sdk_examples: SdkExamples) -> None:
        self._sdk_examples = sdk_examples
        self._publication = publication
        self._api, self._major = publication.api, publication.major
        self._pending: set[str] = set()
        self._base_url = example_origin(self._major) + self._major.prefix

    def data(self) -> dict[str, Any]:
        publication, major = self._publication, self._major
        protocol = major.protocol
        tags = {operation.tag for operation in publication.operations}
        declared = {tag["name"]: tag for tag in major.document.get("tags", ())}
        data = {
            "title": major.title,
            "version": major.version,
            "major": major.name,
            "html": prose(major.document["info"].get("description", "")),
            "baseUrl": self._base_url,
            "localOrigin": LOCAL_ORIGIN,
            "documents": public_places(major),
            "majors": publication.majors(),
            "sdks": self._sdk_examples.clients,
            "schemes": self._schemes(),
            "tags": [
                {"name": name, "html": prose(declared.get(name, {}).get("description", ""))}
                for name in dict.fromkeys([*declared, *(op.tag for op in publication.operations)])
                if name in tags
            ],
            "operations": [self._served(operation) for operation in publication.operations],
            "webhooks": [self._webhook(webhook) for webhook in publication.webhooks],
            "verifiers": self._sdk_examples.webhooks,
            "signatureSeconds": webhook_signatures.TOLERANCE_SECONDS,
            "socket": major.socket and _socket(major.socket),
            "protocol": protocol and prose(protocol.description),
            "messages": [
                *self._messages(protocol.inbound.values() if protocol else (), "inbound"),
                *self._messages(protocol.outbound.values() if protocol else (), "outbound"),
            ],
            "errorBodies": self._error_bodies(),
            "errors": self._errors(),
            "scopes": [_entry(name, scope) for name, scope in publication.scopes().items()],
        }
        return {**data, "schemas": self._referenced_schemas()}

    def _schemes(self) -> list[dict[str, Any]]:
        needs = (need for operation in self._publication.operations for need in operation.security)
        used = {name for need in needs for name in need}
        nodes = self._major.document.child("components").child("securitySchemes")
        return [
            {
                "name": name,
                "kind": scheme.kind,
                "location": scheme.location,
                "key": scheme.key,
                "html": prose(nodes[name].get("description", "")),
                "format": nodes[name].get("bearerFormat"),
                "discovery": nodes[name].get("openIdConnectUrl"),
                "flows": {
                    flow: {key: url for key, url in fields.items() if key.endswith("Url")}
                    for flow, fields in nodes[name].child("flows").items()
                    if not flow.startswith("x-")
                },
            }
            for name, scheme in self._major.schemes.items()
            if name in used
        ]

    def _served(self, operation: Operation) -> dict[str, Any]:
        response = operation.main_response
        content = main_content(response.contents) if response else None
        paging = operation.pagination
        return self._operation(operation) | drop_empty(
            tag=operation.tag,
            errors=self._publication.errors_of(operation),
            callbacks=[self._operation(callback) for callback in public(operation.callbacks)],
            examples={
                "curl": curl_command(operation, self._api, self._base_url),
                **self._sdk_examples.calls.get(operation.id, {}),
            },
            result=self._example(content),
            pagination=paging and {**vars(paging)},
            console=console_fields(operation, self._api),
        )

    def _webhook(self, webhook: Operation) -> dict[str, Any]:
        return self._operation(webhook) | drop_empty(
            payload=self._example(main_content(webhook.request_contents)),
            isSigned=not webhook.obstacle_to_sending,
        )

    def _example(self, content: Content | None) -> str | None:
        """Of what the server sends. It is text, since JavaScript would round a large integer."""
        if not content or content.kind not in ("json", "lines"):
            return None
        if (value := self._api.response_examples.body(content)) is None:
            return None
        return json_text(value)

    def _operation(self, operation: Operation) -> dict[str, Any]:
        body = operation.body
        title, description = operation.summary.strip().removesuffix("."), operation.description
        if len(title) > _LONGEST_TITLE or "\n" in title:
            title, description = "", f"{operation.summary}\n\n{description}"
        return drop_empty(
            id=operation.id,
            method=operation.method,
            path=operation.path,
            title=title or " ".join(words(operation.id)).capitalize() or operation.label,
            html=prose(description),
            preview=operation.preview_note,
            deprecated=operation.deprecated,
            deprecation=operation.deprecated and notice_fields(operation.notice),
            security=operation.security,
            parameters=[self._parameter(parameter) for parameter in operation.parameters],
            body=body
            and drop_empty(
                required=body.required,
                html=prose(body.description),
                contents=[self._content(content) for content in body.contents],
            ),
            responses=[self._response(response) for response in operation.responses],
        )

    def _parameter(self, parameter: Parameter) -> dict[str, Any]:
        return drop_empty(
            name=parameter.name,
            location=parameter.location,
            required=parameter.required,
            html=prose(parameter.description),
            deprecated=bool(parameter.notice),
            deprecation=notice_fields(parameter.notice),
            schema=self._schema(parameter.schema),
        )

    def _response(self, response: Response) -> dict[str, Any]:
        return drop_empty(
            status=response.status,
            html=prose(response.description),
            headers=[self._parameter(header) for header in response.headers],
            contents=[self._content(content) for content in response.contents],
        )

    def _content(self, content: Content) -> dict[str, Any]:
        events = [
            drop_empty(name=event.name, schema=self._schema(event.schema))
            for event in content.events
        ]
        schema = None if events else self._schema(content.schema)
        is_lines = content.kind == "lines"
        return drop_empty(
            type=str(content.media_type), schema=schema, events=events, lines=is_lines
        )

    def _messages(self, messages: Iterable[Message], direction: str) -> list[dict[str, Any]]:
        schemas, examples = self._major.schemas, self._api.request_examples
        return [
            drop_empty(
                name=message.type,
                direction=direction,
                html=prose(message.description),
                scopes=message.scopes,
                retired=message.retired,
                schema=self._schema(schemas.components[message.component]),
                example=json_text(examples.of(schemas.components[message.component])),
            )
            for message in messages
        ]

    def _errors(self) -> list[dict[str, Any]]:
        registry = self._api.contract.registries.errors
        return [
            _entry(name, code)
            | {"vocabulary": vocabulary}
            | ({} if registry[vocabulary][name].has_retry_advice else {"retry": None})
            for vocabulary, codes in self._publication.errors().items()
            for name, code in codes.items()
        ]

    def _error_bodies(self) -> list[dict[str, Any]]:
        """The usual one, and then each other with the statuses that operations send it with."""
        bodies = self._api.error_bodies
        uses: dict[ErrorBody | None, dict[str, list[str]]] = {bodies.usual: {}}
        for operation in self._publication.operations:
            for status, body in bodies.declared(operation).items():
                if body is not bodies.usual:
                    uses.setdefault(body, {}).setdefault(operation.id, []).append(status)
        problem = to_node(PROBLEM, self._major.position)
        return [
            {
                "type": str(body.media_type) if body else PROBLEM_TYPE,
                "schema": self._schema(body.schema if body else problem),
                "uses": list(statuses.items()),
            }
            for body, statuses in uses.items()
        ]

    def _schema(self, schema: Any) -> Any:
        if not isinstance(schema, Node):
            return schema
        shown = schema.derive({key: value for key, value in schema.items() if key in _SHOWN})
        result = map_subschemas(shown, lambda _, child: self._schema(child))
        self._publication.fold_registry(result)
        for bound in BOUND_TESTS:
            if abs(result.get(bound, 0)) > _LARGEST_EXACT:
                result[bound] = str(result[bound])
        if "$ref" in result:
            result["$ref"] = referenced_name(result["$ref"])
            self._pending.add(result["$ref"])
        result |= drop_empty(deprecation=notice_fields(deprecation_of(schema)))
        if description := schema.get("description"):
            result["html"] = prose(description)
        return result

    def _referenced_schemas(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while self._pending:
            if (name := self._pending.pop()) not in found:
                found[name] = self._schema(self._major.schemas.components[name])
        return dict(sorted(found.items()))


def _socket(socket: Socket) -> dict[str, Any]:
    return drop_empty(
        path=socket.path,
        security=socket.security,
        opening=socket.opening and socket.opening.type,
        tokenField=socket.token_field,
        error=socket.error and socket.error.type,
        subprotocols=drop_empty(JSON=socket.json_subprotocol, protobuf=socket.protobuf_subprotocol),
        maxFrameBytes=socket.max_frame_bytes,
    )


def _entry(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "html": prose(fields.pop("description", "")), **fields}
