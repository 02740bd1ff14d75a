"""Every rule of `apivow lint`. An id is permanent: config files and tools depend on it."""

from apivow.compat.rules import Category, Rule

RULES: dict[str, Rule] = {}


def _rule(id: str, category: Category, fires_when: str, way_out: str) -> Rule:
    RULES[id] = Rule(id, "Lint", category, fires_when, way_out, is_waivable=True)
    return RULES[id]


ONEOF_OVERLAP = _rule(
    "oneof-overlap",
    "fault",
    "A value that is written for one branch of a `oneOf` fits another too, so it is refused.",
    "Write `anyOf`, or keep the branches apart, as a required tag or `minItems` can.",
)
BRANCH_UNREACHABLE = _rule(
    "branch-unreachable",
    "fault",
    "Another branch of a `oneOf` takes all that a branch does, or the keywords beside a union "
    "rule a branch out.",
    "Remove the branch, or correct what rules it out. If another branch covers it, write `anyOf`.",
)
ALLOF_CLOSED = _rule(
    "allof-closed",
    "fault",
    "One part of a schema declares a property, and another part is closed to it.",
    "Leave the parts open, and close the whole with `unevaluatedProperties: false`.",
)
SCHEMA_UNSATISFIABLE = _rule(
    "schema-unsatisfiable",
    "fault",
    "A schema accepts no value of the type that it describes.",
    "Correct one of these keywords, or write `false` if no value is meant to fit.",
)
ROUTE_UNREACHABLE = _rule(
    "route-unreachable",
    "fault",
    "Another path takes every request of an operation, or a value that its parameter lists.",
    "Change one of the two paths, or take the value off the parameter's list.",
)
NOT_CHECKED = _rule(
    "not-checked",
    "fault",
    "A part has a flaw, or a question about it is beyond the solver's limits.",
    "Repair or simplify that part, or check it yourself and set `undecided: warning`.",
)

ONEOF_MIXTURE = _rule(
    "oneof-mixture",
    "hint",
    "Branches of a `oneOf` overlap, but only in values that mix the properties of both.",
    "If such a value should pass, write `anyOf`. A required tag keeps the branches apart for good.",
)
ROUTE_RESERVES_VALUE = _rule(
    "route-reserves-value",
    "hint",
    "Another path takes a value that a path's parameter allows, as `/users/me` does.",
    "Never issue that value, or rule it out in the parameter's schema.",
)
RESPONSE_ENUM_CLOSED = _rule(
    "response-enum-closed",
    "hint",
    "Clients receive a closed enum, so a new value will break them.",
    "If the list may grow, write `x-extensible-enum` in place of `enum` before you release it.",
)
RESPONSE_UNION_CLOSED = _rule(
    "response-union-closed",
    "hint",
    "Clients receive a closed union of objects, so a new variant will break them.",
    "If it may grow, mark it `x-extensible-union: true` before you release it.",
)
RESPONSE_OBJECT_CLOSED = _rule(
    "response-object-closed",
    "hint",
    "Clients receive a closed object, so a new field will break them.",
    "Leave the object open before you release it.",
)
RESPONSE_BARE_ARRAY = _rule(
    "response-bare-array",
    "hint",
    "A `GET` answers with a bare array, which has no room for a cursor or a total.",
    "Put the array in an object, such as `{items: [...]}`, before you release it.",
)
