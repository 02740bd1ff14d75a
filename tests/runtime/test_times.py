"""Date-times, times and durations."""

import copy
import datetime as dt
import pickle

import pytest

from apivow.runtime import converted
from tests.runtime.handlers import poster
from tests.support.schemas import echo_path, record


def formatted(name):
    return {"type": "string", "format": name}


BODIES = {
    "moment": record(at=formatted("date-time")),
    "duration": formatted("duration"),
    "time": formatted("time"),
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {f"/{name}": echo_path(schema) for name, schema in BODIES.items()}
    return module_project.spec({"paths": paths}).generate()


@pytest.fixture(scope="module")
def post(generated):
    return poster(generated)


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


@pytest.mark.parametrize(
    "text",
    ["2027-01-01T09:30:00.123456789Z", "2027-01-01T09:30:00.0000001-05:30", "2016-12-31T23:59:60Z"],
)
def test_every_digit_of_a_moment_survives(generated, post, text):
    body, response = post("moment", {"at": text})

    assert response.json == {"at": text}
    assert isinstance(body.at, dt.datetime)
    for again in (copy.deepcopy(body.at), pickle.loads(pickle.dumps(body.at))):
        assert type(body)(at=again).model_dump(mode="json") == {"at": text}
    assert converted(body, type(body)).model_dump(mode="json") == {"at": text}
    assert body.at.astimezone(dt.UTC).isoformat()[17:-6] == text[17:].split("-")[0].rstrip("Z")
    assert body.at.replace(second=1, microsecond=0).isoformat()[17:20] in ("01+", "01-")


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("duration", "PT0.5S PT1H30S -PT5M PT-5M P1Y2D P2W", "P PT P1DT 5M PT1S1H P1H PT.S"),
        ("time", "09:30:00 09:30:00.5 09:30:00Z 09:30:00+01:00", "24:00:00 09:30 09:30:00ZZ"),
    ],
)
def test_durations_and_times_are_taken_as_libraries_write_them(post, name, good, bad):
    assert [post(name, text)[1].json for text in good.split()] == good.split()
    assert {post(name, text)[1].status_code for text in bad.split()} == {400}


def test_a_date_time_needs_an_offset(post):
    response = post("moment", {"at": "2027-01-01T09:30:00"})[1]

    assert (response.status_code, "needs an offset" in response.text) == (400, True)
