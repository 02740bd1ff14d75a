"""No verdict may be contradicted by a value, as judged by a validator that the gate doesn't use."""

import copy
import os
from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from apivow.compat import rules
from tests.compat.comparing import compare

pytestmark = pytest.mark.slow

NAMES = ["a", "b", "c", "xa"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.5, 2.25, "", "a", "b", "ab", "abc", "1"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[a-c]+$", "^.{2}$", r"\d", "^x", "^(a|ab)$", "^(?!a)"]
REF = {"$ref": "#/components/schemas/Named"}


def value(random, depth=2):
    kind = random.randrange(4) if depth else 0
    if kind == 2:
        return [value(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == 3:
        names = random.sample([*NAMES, "z"], random.randrange(4))
        return {name: value(random, depth - 1) for name in names}
    return random.choice(SCALARS)


def keywords(random, depth):
    def inner():
        return schema(random, depth - 1)

    def member():
        return dict(REF) if random.random() < 0.15 else inner()

    def some(items, most=2):
        return random.sample(items, random.randint(1, most))

    def size(*names):
        return {random.choice(names): random.randrange(4)}

    flat = [
        lambda: {"type": random.choice(TYPES)},
        lambda: {"type": some(TYPES, 3)},
        lambda: {"enum": [value(random, 1) for _ in range(random.randint(1, 3))]},
        lambda: size("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
        lambda: {"multipleOf": random.choice([0.5, 1, 1.5, 2, 3])},
        lambda: size("minLength", "maxLength", "minItems", "maxItems"),
        lambda: size("minProperties", "maxProperties"),
        lambda: {"pattern": random.choice(PATTERNS)},
        lambda: {"required": some(NAMES)},
        lambda: {"uniqueItems": True},
        lambda: {"dependentRequired": {random.choice(NAMES): some(NAMES)}},
    ]
    nested = [
        lambda: {"type": "object", "properties": {name: member() for name in some(NAMES, 3)}},
        lambda: {"properties": {name: member() for name in some(NAMES)}},
        lambda: {random.choice(["additionalProperties", "unevaluatedProperties"]): member()},
        lambda: {"patternProperties": {random.choice(PATTERNS): member()}},
        lambda: {"propertyNames": inner()},
        lambda: {random.choice(["items", "items", "unevaluatedItems"]): member()},
        lambda: {"prefixItems": [member() for _ in range(random.randint(1, 2))]},
        lambda: {"contains": inner(), **size("minContains", "maxContains")},
        lambda: {random.choice(["anyOf", "oneOf"]): [inner() for _ in range(random.randint(2, 3))]},
        lambda: {random.choice(["allOf", "anyOf", "oneOf"]): [inner(), inner()]},
        lambda: {"not": inner()},
        lambda: {"if": inner(), random.choice(["then", "else"]): inner()},
        lambda: {"dependentSchemas": {random.choice(NAMES): inner()}},
    ]
    return random.choice(flat + nested * 2 if depth > 0 else flat)()


def schema(random, depth):
    if random.random() < 0.08:
        return random.random() < 0.5
    return {k: v for _ in range(random.randint(1, 3)) for k, v in keywords(random, depth).items()}


def inside(holder):
    """Every schema that is written as a mapping."""
    if isinstance(holder, dict):
        yield holder
        for key, child in holder.items():
            is_map = key in ("properties", "patternProperties", "dependentSchemas")
            children = child.values() if is_map else child if isinstance(child, list) else [child]
            for each in () if key in ("enum", "dependentRequired") else children:
                yield from inside(each)


def edited(random, schemas):
    schemas = copy.deepcopy(schemas)
    for _ in range(random.randint(1, 2)):
        node = random.choice([each for root in schemas for each in inside(root)])
        if node and random.random() < 0.5:
            del node[random.choice(list(node))]
        if random.random() < 0.7:
            node.update(keywords(random, random.randrange(2)))
    return schemas


def judge(root, named):
    return Draft202012Validator({"allOf": [root], "components": {"schemas": {"Named": named}}})


def uses(sample, names):
    if isinstance(sample, dict):
        return any(name in names or uses(item, names) for name, item in sample.items())
    return isinstance(sample, list) and any(uses(item, names) for item in sample)


def test_no_value_contradicts_a_verdict():
    verdicts = Counter()

    @settings(
        max_examples=int(os.environ.get("SCHEMA_PAIRS", "400")),
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers().map(Random), st.sampled_from(["request", "response"]))
    def check(random, direction):
        old = [keywords(random, 2) | keywords(random, 2), keywords(random, 1)]
        new = edited(random, old)
        findings = compare(old[0], new[0], direction, {"Named": old[1]}, {"Named": new[1]})
        sender, receiver = (
            judge(*each) for each in ((old, new), (new, old))[direction != "request"]
        )
        verdict = findings[0].verdict if findings else "additive"
        verdicts[verdict] += 1

        for witness in (each.witness.value for each in findings if each.witness):
            assert sender.is_valid(witness), (old, new, witness)
            assert not receiver.is_valid(witness), (old, new, witness)
        # A new field is additive by decree: no old client sends it.
        added = {each.subject.split(".")[-1] for each in findings if each.rule is rules.FIELD_ADDED}
        samples = [*SCALARS, *(value(random) for _ in range(120))] if verdict == "additive" else []
        for sample in samples:
            if sender.is_valid(sample) and not uses(sample, added):
                assert receiver.is_valid(sample), (old, new, sample)

    check()
    print(dict(verdicts), f"{verdicts['undecided'] / verdicts.total():.2%} undecided")
    assert min(verdicts["additive"], verdicts["breaking"]) > verdicts.total() / 5
    assert verdicts["undecided"] < verdicts.total() / 50
