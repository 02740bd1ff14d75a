"""The usual error body, as a major's entry in versions.yaml names it."""

from typing import Literal

from apivow.contract.diagnostics import Report
from apivow.contract.model import Content
from apivow.contract.nodes import Node, pointer_tokens, reference, resolve, to_node
from apivow.contract.schemas import Schemas
from apivow.contract.views import View
from apivow.ir.error_templates import ErrorTemplates
from apivow.ir.examples import Examples
from apivow.load.content import read_contents


def read_error_body(
    entry: Node, document: Node, schemas: Schemas, report: Report
) -> Content | Literal["problem"] | None:
    if "error_body" not in entry or report.failed:
        return None
    pointer, at = entry["error_body"], entry.at("error_body")
    if pointer == "problem":
        return "problem"
    contents = read_contents(_response_at(pointer, document), document, schemas, is_request=False)
    content = next((content for content in contents if content.kind == "json"), None)
    if content is None:
        message = f"`{pointer}` is neither a schema of the document nor a response with JSON."
        fix = "Name one, such as `#/components/schemas/Error`, or write `problem`."
        report.error("error-body", at, message, fix)
    elif not ErrorTemplates(schemas, Examples(View(schemas, "response"))).of(content.schema):
        message = f"`{pointer}` has no place for an error's message."
        report.error("error-body", at, message, "Mark a property with `x-error-role: message`.")
    return content


def _response_at(pointer: str, document: Node) -> Node:
    """A schema stands for a response that sends it as `application/json`."""
    node, tokens = document, pointer_tokens(pointer)
    for token in tokens:
        node = node.child(token)
    if node and tokens[:-1] == ("components", "schemas"):
        content = {"application/json": {"schema": {"$ref": reference(tokens[-1])}}}
        return node.derive({"content": to_node(content, node.position)})
    return resolve(node, document)[0] if tokens[-2:-1] == ("responses",) else node.derive({})
