"""Schemas are read as their authors mean them."""

import pytest

from apivow.contract.validators import Validators
from tests.support.schemas import echo_document, record, ref

NULLABLE, NULL, TEXT = {"nullable": True}, {"type": "null"}, {"type": "string"}
OTHERS = {"Pet": record("name", name=TEXT), "Anything": {}, "Text": TEXT}
PET = {"name": "Rex"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"anyOf": [ref("Pet"), NULLABLE]}, [PET, None], [1, {}]),
        ({"oneOf": [NULLABLE | {"title": "None"}, ref("Pet")]}, [PET, None], [1, {}]),
        ({"allOf": [ref("Pet"), NULLABLE]}, [PET, None], [1, {}]),
        ({"type": "object", "anyOf": [ref("Pet"), NULLABLE]}, [PET, None], [1, {}]),
        ({"oneOf": [ref("Pet"), TEXT | NULLABLE, NULLABLE]}, [PET, "a", None], [1]),
        ({"anyOf": [NULLABLE]}, [1, None], []),
        ({"oneOf": [{}, NULL]}, [1, PET, None], []),
        ({"oneOf": [ref("Anything"), {"enum": [None]}]}, [1, None], []),
        ({"oneOf": [TEXT | NULLABLE, NULL]}, ["a", None], [1]),
        ({"oneOf": [{"minimum": 2}, {"maximum": 4}, NULL]}, [1, 5, None], [3]),
        ({"type": "string", "oneOf": []}, ["a"], [1]),
        ({"dependencies": {"a": ["b"]}}, [{}, {"a": 1, "b": 1}], [{"a": 1}]),
        ({"dependencies": {"a": ref("Pet")}}, [{}, {"a": 1} | PET], [{"a": 1}]),
        (
            {"dependencies": {"a": ["b"]}, "dependentRequired": {"a": ["c"]}},
            [{"a": 1, "b": 1, "c": 1}],
            [{"a": 1, "b": 1}, {"a": 1, "c": 1}],
        ),
        ({"items": [TEXT], "additionalItems": ref("Pet")}, [["a", PET]], [["a", "b"]]),
        ({"divisibleBy": 3}, [6], [4]),
        ({"extends": ref("Pet")}, [PET], [{}]),
        ({"disallow": ["string"]}, [1], ["a"]),
    ],
)
def test_a_schema_takes_what_its_author_meant(project, schema, good, bad):
    project.spec(echo_document(ref("It"), It=schema, **OTHERS))
    schemas = project.load().contract.majors["v1"].schemas

    validator = Validators(schemas).validator(schemas.components["It"])

    assert [value for value in good + bad if validator.is_valid(value)] == good


def test_a_keyword_that_is_not_enforced_is_a_warning(project):
    project.spec(echo_document(ref("It"), It={"formatMinimum": "2020-01-01"}))

    assert [warning.rule for warning in project.load().warnings] == ["ignored-keyword"]


@pytest.mark.parametrize("name", ["dateTime", "Date-Time", " date-time ", "date_time"])
def test_a_misspelled_format_is_a_warning(project, name):
    [warning] = project.spec(echo_document(ref("It"), It={"format": name})).load().warnings

    assert warning.fix == "Did you mean `date-time`?"
