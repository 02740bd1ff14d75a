"""A large API's modules define each thing on first use, and must pass for ordinary ones."""

import inspect
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_type_hints

import pytest
from pydantic import TypeAdapter

from apivow.emit import server
from tests.support.projects import Generated, Project

SPEC = """
    paths:
      /alerts:
        post:
          operationId: addAlert
          tags: [alerts]
          requestBody: &alert
            description: It.
            content: {application/json: {schema: {$ref: '#/components/schemas/Alert'}}}
          responses: {200: *alert}
      /owners:
        get:
          operationId: getOwner
          tags: [owners]
          responses:
            200:
              description: It.
              headers: {X-Rank: {schema: {type: integer}}}
              content: {application/json: {schema: {$ref: '#/components/schemas/Owner'}}}
    components:
      schemas:
        Alert: {properties: {warning: {$ref: '#/components/schemas/Warning'}}}
        Warning: {properties: {level: {type: integer}}}
        Owner: {properties: {homeAddress: {$ref: '#/components/schemas/Place'}}}
        Place: {properties: {city: {type: string}, owner: {$ref: '#/components/schemas/Owner'}}}
"""
OWNER = {"homeAddress": {"city": "Oslo", "owner": {}}}


@pytest.fixture(scope="module")
def large(module_project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(server, "MOST_DEFINED_AT_ONCE", 0)
        module_project.spec(SPEC).generate()
    return module_project


@pytest.fixture
def generated(large):
    """Imported afresh, so that nothing is defined."""
    return Generated(large.root / "generated")


def defined(module):
    return vars(module).keys() & dir(module)


def test_a_request_defines_only_what_it_uses(generated):
    settings = replace(generated.module("app").SETTINGS, cors_origins=["https://a.example"])
    client = generated.client(lambda request, _: request.body, settings=settings)
    assert not defined(generated.models)

    body = {"warning": {"level": 3}}
    answer = client.post("/alerts", json=body, headers={"Origin": "https://a.example"})

    assert answer.json == body
    assert "X-Rank" in answer.headers["Access-Control-Expose-Headers"]
    assert client.post("/alerts", json={"warning": {"level": "high"}}).status_code == 400
    assert defined(generated.models) == {"Alert", "Warning"}
    assert not defined(generated.api("owners"))


def test_a_model_with_the_name_of_a_builtin_works_in_a_small_api_too(tmp_path):
    models = Project(tmp_path).spec(SPEC).generate().models
    assert models.Alert(warning={"level": 1}).warning == models.Warning(level=1)


def test_a_model_is_unpickled_before_it_is_defined(generated):
    data = pickle.dumps(generated.models.Owner.model_validate(OWNER))
    del sys.modules[generated.models.__name__]

    owner = pickle.loads(data)

    assert isinstance(owner.home_address, generated.models.Place)
    assert owner.model_dump() == OWNER


def test_a_model_can_be_subclassed_and_adapted(generated):
    class Ranked(generated.models.Owner):
        rank: int = 1

    assert Ranked.model_validate(OWNER).model_dump() == OWNER | {"rank": 1}
    alerts = TypeAdapter(list[generated.models.Alert]).validate_python([{"warning": {}}])
    assert alerts[0].warning == generated.models.Warning()


def test_threads_get_the_same_classes(generated):
    models, names = generated.models, ["Owner", "Place", "Alert", "Warning"] * 8
    with ThreadPoolExecutor(8) as pool:
        found = [*pool.map(lambda name: getattr(models, name), names)]
    assert found == [getattr(models, name) for name in names]


def test_annotations_can_be_evaluated(generated):
    api, models = generated.api("alerts"), generated.models

    assert get_type_hints(models.Owner)["home_address"] == models.Place | None
    assert inspect.get_annotations(models.Alert, eval_str=True)["warning"].__origin__ == (
        models.Warning | None
    )
    assert get_type_hints(api.AlertsApi.add_alert)["request"] is api.AddAlertRequest


def test_the_source_can_be_found(generated):
    assert inspect.getsource(generated.models.Place).startswith("class Place(ApiModel):\n    city")
    method = generated.api("owners").OwnersApi.get_owner
    assert inspect.getsource(method).startswith("    def get_owner(")


def test_a_running_server_is_not_affected_by_newer_files(project, monkeypatch):
    monkeypatch.setattr(server, "MOST_DEFINED_AT_ONCE", 0)
    generated = project.spec(SPEC).generate()
    generated.app()
    project.spec(SPEC.replace("city", "town").replace("getOwner", "readOwner")).generate()

    assert "city" in generated.models.Place.model_fields
    assert generated.module("v1.routes").MAJOR.operations[1].responses


def test_a_copy_without_the_stubs_says_what_it_lacks(large, tmp_path):
    copy = tmp_path / "generated"
    shutil.copytree(large.root / "generated", copy, ignore=shutil.ignore_patterns("*.pyi"))

    with pytest.raises(ImportError, match=r"signatures\.pyi cannot be read.*package the \.pyi"):
        Generated(copy).app()


@pytest.mark.slow
def test_type_checkers_read_the_stubs(large):
    assert not large.lint_findings()
    large.write({"wrong.py": "from generated.v1.models import Place\n\nPlace(city=1)\n"})
    assert 'Argument "city" to "Place" has incompatible type' in large.lint_findings("wrong.py")
