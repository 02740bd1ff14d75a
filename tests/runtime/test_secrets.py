"""A password or a `writeOnly` value is never printed or logged."""

import traceback

import pytest
from pydantic import ValidationError

from tests.runtime.handlers import taking
from tests.support.schemas import array, echo_path, record, ref

TEXT = {"type": "string"}
PASSWORD = TEXT | {"format": "password"}
SECRET = "hunter2hunter2"
COMPONENTS = {
    "Note": record("text", text=TEXT),
    "Order": record(count={"type": "integer"}) | {"additionalProperties": True},
    "Login": record(
        name=TEXT,
        password=PASSWORD,
        apiKey=TEXT | {"writeOnly": True},
        codes=array(PASSWORD),
        vault=record(label=TEXT) | {"additionalProperties": PASSWORD},
    ),
}


@pytest.fixture(scope="module")
def generated(module_project):
    paths = {
        "/login": {"post": taking(ref("Login"), ("token", PASSWORD))},
        "/pin": {"post": taking(PASSWORD)},
        "/note": echo_path(ref("Note")),
        "/order": echo_path(ref("Order")),
    }
    return module_project.spec({"paths": paths, "components": {"schemas": COMPONENTS}}).generate()


@pytest.mark.slow
def test_the_models_pass_ruff_and_mypy(generated, module_project):
    assert module_project.lint_findings() == ""


def test_no_secret_is_printed(generated):
    sent = {"password": SECRET, "apiKey": SECRET, "codes": [SECRET], "vault": {"a": SECRET}}

    request = generated.received("POST", f"/login?token={SECRET}", json=sent | {"name": "ann"})
    pin = generated.received("POST", "/pin", json=SECRET)

    assert request.token == request.body.password == pin.body == SECRET
    assert SECRET not in f"{request} {request.body} {pin}"
    assert "ann" in repr(request)


def test_no_secret_is_in_an_error_or_a_warning(generated):
    with pytest.raises(ValidationError) as failure:
        generated.models.Note(password=SECRET)
    login = generated.models.Login()
    login.password = [SECRET]
    with pytest.warns(UserWarning, match="password") as caught:
        login.model_dump(), login.model_dump_json()

    assert SECRET not in "".join(traceback.format_exception(failure.value))
    assert SECRET not in "".join(str(warning.message) for warning in caught)


def test_no_secret_is_logged_with_a_wrong_result(generated, caplog):
    client = generated.client(lambda *_: {"password": SECRET})

    assert client.post("/order", json={}).status_code == 500
    assert "declared type" in caplog.text
    assert SECRET not in caplog.text
