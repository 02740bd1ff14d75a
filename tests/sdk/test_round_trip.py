"""What an SDK writes, in any place and style, means the same to the handler, or else is refused.

For a long run, set APIVOW_STYLE_CASES to the number of schemas.
"""

import json
import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.drivers import WITH_SDKS, Failed, Misuse, as_json, driving
from tests.support.servers import serving_app

COUNT = int(os.environ.get("APIVOW_STYLE_CASES", "30"))
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
FIELD_STYLES = ["form", "spaceDelimited", "pipeDelimited", "deepObject", "json"]
STYLES = {
    "path": ["simple", "label", "matrix", "json"],
    "query": FIELD_STYLES,
    "header": ["simple", "json"],
    "cookie": ["form", "cookie", "json"],
    **dict.fromkeys(["querystring", FORM, MULTIPART], (*FIELD_STYLES, None, None)),
}
LOOKALIKES = ["", "7", "007", "1.10", "1.5", "-0", "1e3", "true", "True", "null", "[]", '{"a":1}']
TEXTS = st.one_of(
    st.text("abc", min_size=1, max_size=3),
    st.sampled_from(LOOKALIKES),
    st.text("a,;=&.|[]%+ /\\\"'?#é😀\n2C", max_size=4),
)
KEYS = st.sampled_from(["a", "b", "0", "1", "value", "other", "a[b]", "value[a]"]) | TEXTS
SCALARS = [
    ({"type": "string"}, TEXTS),
    ({"type": "integer"}, st.integers(-2, 9) | st.just(2**63 - 1)),
    ({"type": "number"}, st.sampled_from([0, 7, 1.5, -0.25, 1e-7, 0.1 + 0.2])),
    ({"type": "boolean"}, st.booleans()),
    ({"type": "string", "enum": ["", "all"]}, st.sampled_from(["", "all"])),
]
NULL = ({"type": "null"}, st.none())
ANY = ({}, st.recursive(TEXTS | st.integers(0, 9), lambda inner: st.lists(inner, max_size=2)))


@st.composite
def kinds(draw, depth):
    """A schema, with a strategy for its values."""

    def array():
        schema, values = draw(kinds(depth - 1))
        return {"type": "array", "items": schema}, st.lists(values, max_size=3)

    def map_():
        schema, values = draw(kinds(depth - 1))
        whole = {"type": "object", "additionalProperties": schema}
        return whole, st.dictionaries(KEYS, values, max_size=2)

    def record():
        members = {name: draw(kinds(depth - 1)) for name in ("a", "b")}
        schema = {"type": "object", "properties": {k: kind[0] for k, kind in members.items()}}
        values = {name: kind[1].filter(lambda v: v is not None) for name, kind in members.items()}
        return schema, st.fixed_dictionaries({"a": values["a"]}, optional={"b": values["b"]})

    def scalar():
        return draw(st.sampled_from(SCALARS))

    def union():
        makers = [scalar, scalar, *([array, draw(st.sampled_from([map_, record]))] * bool(depth))]
        chosen = draw(st.permutations(makers))[:2]
        branches = [make() for make in chosen] + [NULL] * draw(st.booleans())
        return {"anyOf": [b[0] for b in branches]}, st.one_of([b[1] for b in branches])

    nested = [array, record, map_, array, record, union] if depth else [scalar]
    return draw(st.sampled_from([*nested, scalar, scalar, union, lambda: ANY]))()


@st.composite
def cases(draw):
    rng = draw(st.randoms(use_true_random=True))
    place = rng.choice(list(STYLES))
    schema, values = draw(kinds(rng.choice([1, 1, 2, 3])))
    if place in ("path", "query", "header", "cookie"):
        values = values.filter(lambda value: value is not None)
    values = draw(st.lists(values, min_size=8, max_size=8))
    style, explode = rng.choice(STYLES[place]), rng.random() < 0.5
    values = list({json.dumps(value): value for value in values}.values())
    return SimpleNamespace(place=place, style=style, explode=explode, schema=schema, values=values)


def drawn_cases():
    found = []

    @settings(max_examples=COUNT, suppress_health_check=list(HealthCheck))
    @given(cases())
    def collect(case):
        found.append(case)

    collect()
    return found


def operation_of(case, index):
    styled = {"style": case.style, "explode": case.explode}
    operation = {"operationId": f"c{index}", "tags": ["cases"], "x-sdk-name": f"c{index}"}
    operation["responses"] = {"204": {"description": "Taken"}}
    if case.place in ("querystring", FORM, MULTIPART):
        how = {None: {}, "json": {"contentType": "application/json"}}.get(case.style, styled)
        schema = {"type": "object", "required": ["value"], "properties": {"value": case.schema}}
        media = {"schema": schema, "encoding": {"value": how}}
        if case.place != "querystring":
            return operation | {"requestBody": {"required": True, "content": {case.place: media}}}
        described = {"content": {FORM: media}}
    elif case.style == "json":
        described = {"content": {"application/json": {"schema": case.schema}}}
    else:
        described = {"schema": case.schema, **styled}
    own = {"name": "value", "in": case.place, "required": case.place == "path", **described}
    other = {"name": "other", "in": case.place, "schema": {"type": "string"}}
    return operation | {"parameters": [own, *[other] * (case.place in ("query", "cookie"))]}


@pytest.fixture(scope="module")
def served(module_project):
    cases, seen = drawn_cases(), []
    paths = {
        f"/c{index}" + "/{value}" * (case.place == "path"): {"post": operation_of(case, index)}
        for index, case in enumerate(cases)
    }
    project = module_project.write(WITH_SDKS).spec({"openapi": "3.2.0", "paths": paths})
    generated = project.generate()
    with serving_app(generated.app(lambda request, _: seen.append(request))) as client:
        yield SimpleNamespace(cases=cases, seen=seen, generated=generated, url=str(client.base_url))


def outcomes(served, language):
    """For each value: `carried`, `refused`, or what went wrong."""
    with driving(language, served.generated) as sdk:
        sdk.connect(served.url, max_retries=0)
        for index, case in enumerate(served.cases):
            for value in case.values:
                label = f"{case.place} {case.style} {case.explode} {case.schema} {value!r}"
                yield label, outcome(sdk, f"cases.c{index}", case, value, served.seen)


def is_empty(value):
    inner = value.values() if isinstance(value, dict) else value
    return value is None or (isinstance(value, list | dict) and all(map(is_empty, inner)))


def means_the_same(sent, got, has_untyped):
    """Exactly the same, but for the three changes of form that the manual allows."""
    if got is None:
        return is_empty(sent)
    if isinstance(sent, dict):
        if not (isinstance(got, dict) and got.keys() <= sent.keys()):
            return False
        return all(means_the_same(item, got.get(key), has_untyped) for key, item in sent.items())
    if isinstance(sent, list):
        items = got if isinstance(got, list) else [got]
        are_same = (means_the_same(*pair, has_untyped) for pair in zip(sent, items, strict=True))
        return len(sent) == len(items) and all(are_same)
    is_spelled = has_untyped and not isinstance(sent, str | None) and got == json.dumps(sent)
    return is_spelled or json.dumps(got) == json.dumps(sent)


def outcome(sdk, name, case, value, seen):
    value = {"value": value} if case.place == "querystring" else value
    try:
        sdk.call(name, value) if case.place == "path" else sdk.call(name, value=value)
    except Misuse as error:
        is_clear = any(word in str(error) for word in ("cannot", "needs a value", "No URL"))
        return "refused" if is_clear else repr(error)
    except Failed as error:
        return error.message
    request = seen.pop()
    got = as_json(request.body)["value"] if hasattr(request, "body") else as_json(request.value)
    is_same = means_the_same(value, got, has_untyped="{}" in str(case.schema))
    return "carried" if is_same and getattr(request, "other", None) is None else f"got {got!r}"


def test_a_value_arrives_as_it_was_or_is_refused(served, record_property):
    found = list(outcomes(served, "sync"))
    carried = sum(outcome == "carried" for _, outcome in found)
    record_property("carried", f"{carried} of {len(found)}")

    assert [pair for pair in found if pair[1] not in ("carried", "refused")] == []
    assert carried > len(found) * 0.6


@pytest.mark.slow
def test_typescript_carries_and_refuses_the_same_values(served):
    pairs = zip(outcomes(served, "typescript"), list(outcomes(served, "sync")), strict=True)

    assert [(*ours, theirs[1]) for ours, theirs in pairs if ours != theirs] == []
