"""No verdict may be contradicted by a value, as judged by a validator that the gate doesn't use."""

import copy
import os
from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apivow.compat import rules
from tests.compat.comparing import compare
from tests.compat.random_schemas import (
    SCALARS,
    judge,
    keywords,
    value,
)

pytestmark = pytest.mark.slow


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
