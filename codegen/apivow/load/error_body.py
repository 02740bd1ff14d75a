"""The usual error body, as versions.yaml names it, and the values that error bodies are given."""

from typing import Literal

from apivow.common.error_templates import slots_in
from apivow.common.pointers import pointer_tokens
from apivow.contract.diagnostics import Report, suggest
from apivow.contract.extensions import ERROR_VALUES, error_values_in
from apivow.contract.keywords import CONSTRAINTS
from apivow.contract.model import Content, Major
from apivow.contract.nodes import Node, reference, resolve, to_node
from apivow.contract.schemas import Schemas
from apivow.contract.views import View
from apivow.ir.error_bodies import ErrorBodies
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


def check_error_values(major: Major, report: Report) -> None:
    if ERROR_VALUES not in major.document:
        return
    written = major.document[ERROR_VALUES]
    if error_values_in(written) is None:
        message = f"`{ERROR_VALUES}` must map each path to texts or integers, by status or keyword."
        fix = "Write, for example, `error.type: {4XX: invalid_request_error, 5XX: api_error}`."
        report.error("error-body", major.document.at(ERROR_VALUES), message, fix)
        return
    bodies = ErrorBodies(major, Examples(View(major.schemas, "response"))).at_statuses()
    slots = [entry for body in bodies for entry in slots_in(body.template)]
    paths = {path for path, _ in slots}
    used = {(path, key) for path, slot in slots for key in slot.values}
    for path, values in major.error_values.items():
        for key, value in values.items():
            if path not in paths:
                message = f"No error body has a property at `{path}` that can take `{value}`."
                fix = suggest(path, paths, "Give the names that lead to it, joined by dots.")
            elif (path, key) not in used:
                message, fix = f"No error body accepts `{value}` at `{path}`.", "Choose another."
            elif key[0].isalpha() and key not in ("default", *CONSTRAINTS):
                message = f"`{key}` is neither a status nor a keyword of JSON Schema."
                fix = suggest(key, CONSTRAINTS, "Write one such as `404`, `4XX` or `required`.")
            else:
                continue
            report.error("error-body", written[path].at(key), message, fix)


def _response_at(pointer: str, document: Node) -> Node:
    """A schema stands for a response that sends it as `application/json`."""
    node, tokens = document, pointer_tokens(pointer)
    for token in tokens:
        node = node.child(token)
    if node and tokens[:-1] == ("components", "schemas"):
        content = {"application/json": {"schema": {"$ref": reference(tokens[-1])}}}
        return node.derive({"content": to_node(content, node.position)})
    return resolve(node, document)[0] if tokens[-2:-1] == ("responses",) else node.derive({})
