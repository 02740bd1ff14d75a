"""The server takes exactly what the published schema does, and hands it on unaltered."""

import json
import random

import jsonschema_rs
import pytest
from pydantic_core import to_jsonable_python

from apivow.runtime import Unimplemented
from tests.support.schemas import KEYS, SCALARS, any_schema, echo_path, ref

SCHEMAS = 120


def any_value(rng, depth):
    kind = rng.choice(["scalar", "array", "object", "object"]) if depth else "scalar"
    if kind == "array":
        return [any_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == "object":
        return {k: any_value(rng, rng.randrange(depth)) for k in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice(SCALARS)


def is_part_of(part, whole):
    """Equal, but for properties that were left out."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and is_part_of(item, whole[key]) for key, item in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(is_part_of, part, whole))
    return part == whole and isinstance(part, bool) == isinstance(whole, bool)


@pytest.mark.slow
def test_random_values_against_random_schemas(project):
    rng = random.Random(0)
    schemas = {f"S{index}": any_schema(rng, 3, index) for index in range(SCHEMAS)}
    paths = {f"/{name}": echo_path(ref(name)) for name in schemas}
    generated = project.spec({"paths": paths, "components": {"schemas": schemas}}).generate()
    received = []

    def note(request, _):
        received.append(to_jsonable_python(request.body))
        raise Unimplemented

    client = generated.client(note)
    published = {"components": generated.document()["components"]}

    wrong = []
    for name, schema in schemas.items():
        judge = jsonschema_rs.validator_for(published | ref(name), validate_formats=True)
        values = [any_value(rng, 3) for _ in range(300)]
        for value in [*values[:3], *list(filter(judge.is_valid, values))[:12]]:
            response = client.post(
                f"/{name}", body=json.dumps(value), content_type="application/json"
            )
            status = 501 if judge.is_valid(value) else 400
            if response.status_code != status or (
                received and not is_part_of(received.pop(), value)
            ):
                wrong.append((schema, value, response.status_code))

    assert wrong == []
    assert project.lint_findings() == ""
