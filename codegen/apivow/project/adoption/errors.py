"""Guesses how the old service worded the failures that apivow will now answer by itself."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

from apivow.common.error_templates import Slot, leaves_of, slots_in
from apivow.contract.extensions import ERROR_ROLE, ERROR_VALUES, FAILURE_STATUSES_KEY
from apivow.contract.failures import refusals_of
from apivow.contract.model import Major, Operation
from apivow.contract.names import snake
from apivow.contract.nodes import Node, Schema
from apivow.contract.schemas import Schemas
from apivow.contract.views import View
from apivow.ir.error_bodies import ErrorBodies, ErrorBody
from apivow.ir.error_values import fitting_values
from apivow.ir.examples import Examples
from apivow.load import Document
from apivow.load.targets import Place
from apivow.project.adoption import fastapi
from apivow.project.adoption.proposals import Action, Announcement, listed, place_of

_MEANINGS = {
    "4XX": "invalid_request|bad_request|invalid_argument|client_error|validation|invalid$",
    "401": "(un)?authenticat|unauthori[sz]ed",
    "403": "permission|forbidden|access_denied",
    "404": "not_found",
    "405": "method_not_allowed",
    "409": "conflict",
    "413": "too_large",
    "415": "unsupported_media",
    "429": "rate_limit|too_many|resource_exhausted",
    "5XX": "internal|server_error|api_error",
    "501": "not_implemented|unimplemented",
    "503": "unavailable|overloaded",
    "required": "missing(_field|_parameter)?$|required$",
}
_KIND_NAMES = ("type", "code", "kind", "error_type", "error_code")
_PLAIN_KINDS = {
    "4XX": "invalid_request",
    "401": "unauthorized",
    "403": "forbidden",
    "404": "not_found",
    "429": "rate_limited",
    "5XX": "server_error",
}
_PLAIN_VIOLATIONS = {"required": "missing", "default": "invalid"}
_LIST_NAMES = ("errors", "details", "violations", "invalid_params", "field_errors")
_VARIANTS_READ = 50


def errors(document: Document) -> Iterator[Action | Announcement]:
    major = document.major
    if _is_settled(major):
        return
    if fastapi.is_export(major):
        yield from fastapi.errors(major)
        return
    bodies = ErrorBodies(major, Examples(View(major.schemas, "response")))
    yield from _statuses(major)
    lists = list(_lists(bodies, document))
    for place in dict(lists):
        yield Action(place, "It lists the bad fields of a request.", {ERROR_ROLE: "violations"})
    every = [*bodies.at_statuses(), *(body for _, body in lists)]
    yield from _values(every, bodies.templates.examples, major.schemas)


def usual_error_body(major: Major) -> str:
    """For `error_body` in versions.yaml. A body for 422 or 429 alone seldom suits other errors."""
    if fastapi.is_export(major) and not _is_settled(major):
        return fastapi.usual_error_body(major)
    bodies = ErrorBodies(major, Examples(View(major.schemas, "response")))
    general = bodies.most_declared(ignoring=("422", "429"))
    return bodies.pointer(general or bodies.usual)


def _is_settled(major: Major) -> bool:
    """As in a document that apivow published."""
    return bool(major.error_values) or any(op.failure_statuses for op in major.operations)


def _statuses(major: Major) -> Iterator[Action | Announcement]:
    checked = [op for op in major.operations if "invalid_request" in refusals_of(op)]
    declared = [(op, status) for op in checked if (status := _status_declared_by(op))]
    counts = Counter(status for _, status in declared)
    usual = 422 if counts[422] > counts[400] else 400
    if usual != 400:
        reason = "An invalid request gets 422, which more operations declare than 400."
        yield Action((), reason, {FAILURE_STATUSES_KEY: {"invalid_request": usual}})
    others = [(operation, status) for operation, status in declared if status != usual]
    for operation, status in others:
        reason = f"An invalid request gets {status}, since this operation declares no {usual}."
        yield Action(
            place_of(operation), reason, {FAILURE_STATUSES_KEY: {"invalid_request": status}}
        )
    labels = [operation.label for operation, _ in others]
    exception = f", or {others[0][1]} from {listed(labels)}" if others else ""
    text = f"An invalid request gets {usual}{exception}. `{FAILURE_STATUSES_KEY}` changes that."
    yield Announcement("Errors", text)


def _status_declared_by(operation: Operation) -> int | None:
    """None unless it declares just one of the two."""
    statuses = {response.status for response in operation.responses} & {"400", "422"}
    return int(*statuses) if len(statuses) == 1 else None


def _lists(bodies: ErrorBodies, document: Document) -> Iterator[tuple[Place, ErrorBody]]:
    """Each property that can list bad fields, and its body as it will be once that is marked."""
    schemas = document.major.schemas
    for body in bodies.at_statuses("400", "422"):
        for path, slot in slots_in(body.template):
            *above, name = path.split(".")
            if slot.role.removeprefix("details.") not in _LIST_NAMES:
                continue
            holders = _schemas_at(above, [body.schema], schemas)
            for part in (part for holder in holders for part in schemas.parts(*holder)):
                items = schemas.annotation("items", part.child("properties").get(name, True))
                place = (*_place_of(part, schemas), "properties", name)
                is_written = place[0] == "components" and document.targets.of(place)
                if items and is_written and (item := bodies.templates.of(items)):
                    marked = _replaced(body.template, slot, replace(slot, item=item))
                    yield place, replace(body, template=marked)


def _place_of(part: Node, schemas: Schemas) -> Place:
    """Empty unless it is a component, or a member of the `allOf` of one."""
    if not (owner := schemas.owners.get(id(part))):
        return ()
    component: Any = schemas.components[owner]
    members = enumerate(component.get("allOf", ()))
    way = [key for index, member in members if member is part for key in ("allOf", str(index))]
    return ("components", "schemas", owner, *way)


def _replaced(template: Any, old: Slot, new: Slot) -> Any:
    if isinstance(template, dict):
        return {name: _replaced(member, old, new) for name, member in template.items()}
    return new if template is old else template


def _values(
    bodies: list[ErrorBody], examples: Examples, schemas: Schemas
) -> Iterator[Action | Announcement]:
    guesses: dict[str, dict[str, str]] = {}
    made_up, empty = set(), []
    for body in bodies:
        lists = tuple(f"{path}." for path, slot in slots_in(body.template) if slot.item)
        accepts = partial(examples.accepts, body.schema)
        for path, leaf in leaves_of(body.template):
            matched = _by_meaning(_choices(body, path, schemas))
            is_kind = _is_empty(leaf) and snake(path.rpartition(".")[2]) in _KIND_NAMES
            plain = _PLAIN_VIOLATIONS if path.startswith(lists) else _PLAIN_KINDS
            guess = matched or (plain if is_kind else {})
            if guess and (fitting := fitting_values(body.template, path, guess, accepts)):
                made_up |= set() if matched or path in guesses else {path}
                guesses.setdefault(path, fitting)
            elif _is_empty(leaf):
                empty.append(path)
    for path, guess in guesses.items():
        source = "made up, as none are listed" if path in made_up else "matched by their words"
        reason = f"What an error says in `{path}`. The values are {source}."
        yield Action((), reason, {ERROR_VALUES: {path: guess}})
    if guesses:
        text = f"Check what the overlay has errors say in {listed([*guesses])}, which is a guess."
        yield Announcement("Errors", text)
    if empty:
        text = f"Errors leave {listed(empty)} empty, until `{ERROR_VALUES}` gives a value."
        yield Announcement("Errors", text)


def _is_empty(leaf: Any) -> bool:
    """Whether it is required text that nothing of ours fills."""
    is_blank = isinstance(leaf, Slot) and leaf.otherwise == ""
    return is_blank and leaf.role.partition(".")[0] in ("code", "details")


def _by_meaning(choices: list[Any]) -> dict[str, str]:
    """Empty unless they are kinds of error, of which one fits a caller's mistake."""
    words = sorted(sorted({choice for choice in choices if isinstance(choice, str)}), key=len)
    guess: dict[str, str] = {}
    for word, (key, meaning) in product(words, _MEANINGS.items()):
        if re.search(f"(^|_)({meaning})", snake(word)):
            guess.setdefault(key, word)
    is_sound = len(words) > 1 and "4XX" in guess
    return {key: guess[key] for key in _MEANINGS if key in guess and is_sound}


def _choices(body: ErrorBody, path: str, schemas: Schemas) -> list[Any]:
    places = _schemas_at(path.split("."), [body.schema], schemas)
    return [value for place in places for value in schemas.values(*place) or ()]


def _schemas_at(path: list[str], own: list[Schema], schemas: Schemas) -> Iterator[list[Schema]]:
    """In each member of any union on the way, and through lists."""
    for variant in islice(schemas.variants(*own), _VARIANTS_READ):
        if not path:
            yield variant
            continue
        items = schemas.annotation("items", *variant)
        if inner := schemas.properties(*([items] if items else variant)).get(path[0]):
            yield from _schemas_at(path[1:], inner, schemas)
