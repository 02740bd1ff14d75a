"""After any edit, a run with the cache gives what a run without it gives."""

import copy
import os
import random
import shutil

import pytest
import yaml

from apivow.contract.memo import Memo
from tests.cli.test_cache import files_of, generate
from tests.support.projects import Project

SEED = int(os.environ.get("APIVOW_SEED", "1"))
LEAVES = [
    {"type": "string"},
    {"type": "string", "format": "uuid", "readOnly": True},
    {"type": "string", "pattern": "^[a-c]{3}$", "description": "Three *letters*."},
    {"type": "string", "writeOnly": True},
    {"type": "string", "x-enum-from": "scopes"},
    {"type": "integer", "minimum": 7},
    {"type": "integer", "example": "refused"},
    {"type": "number", "default": 1.0},
    {"type": ["string", "integer"]},
    {"type": ["array", "null"], "items": {"type": "boolean"}},
    {"enum": ["1", "open"]},
]
MEDIA_TYPES = ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]
SCOPES = [f"scope{n}" for n in range(8)]


class Spec:
    """Each method without an underscore is an edit."""

    def __init__(self, chance):
        self._chance, self._count = chance, 0
        self._schemas, self._paths = {"Root": {"type": "object", "properties": {}}}, {}
        self._files = {"pyproject.toml": "[tool.apivow]\n"}
        for edit in [self.add_schema] * 25 + [self.add_property] * 40 + [self.add_operation] * 20:
            edit()

    def _name(self, stem):
        self._count += 1
        return f"{stem}{self._count}"

    def _any(self, values):
        return self._chance.choice(list(values))

    def _reference(self):
        return {"$ref": f"#/components/schemas/{self._any(self._schemas)}"}

    def _value(self):
        leaf = copy.deepcopy(self._any(LEAVES))
        inner = {"type": "object", "required": ["inner"], "properties": {"inner": leaf}}
        listed = {"type": "array", "items": self._reference()}
        return self._any([leaf, leaf, inner, listed, self._reference()])

    def _model(self):
        return self._any(schema for schema in self._schemas.values() if schema["properties"])

    def _operation(self):
        return self._any(self._paths.values())["post"]

    def _document(self):
        schemes = {"key": {"type": "http", "scheme": "bearer"}}
        components = {"schemas": self._schemas, "securitySchemes": schemes}
        info = {"title": "Test", "version": "1"}
        document = {"openapi": "3.1.0", "info": info, "paths": self._paths}
        return yaml.dump(document | {"components": components}, None, yaml.CDumper, sort_keys=False)

    def _write(self, project):
        shutil.rmtree(project.root / "spec", ignore_errors=True)
        scopes = {"scopes": {name: {"description": name} for name in SCOPES}}
        own = {"spec/v1/openapi.yaml": self._document(), "spec/scopes.yaml": scopes}
        return project.write(self._files | own)

    def _redirect(self, old, new):
        for table in (self._schemas, self._paths):
            text = yaml.dump(table, None, yaml.CDumper, sort_keys=False)
            table.update(yaml.safe_load(text.replace(f"schemas/{old}'", f"schemas/{new}'")))

    def add_schema(self):
        properties = {self._name("field"): self._value() for _ in range(3)}
        self._schemas[self._name("Thing")] = {"type": "object", "properties": properties}

    def add_property(self):
        self._any(self._schemas.values())["properties"][self._name("field")] = self._value()

    def add_operation(self):
        media = {"schema": self._reference()} | self._any([{}, {"example": {"field1": "abc"}}])
        sent = {self._any(MEDIA_TYPES): {"schema": self._reference()}}
        self._paths[self._name("/things")] = {
            "post": {
                "tags": [self._any(["a", "b", self._name("tag")])],
                "security": [{"key": [self._any(SCOPES)]}],
                "parameters": [{"in": "query", "name": "q", "schema": self._value()}],
                "requestBody": {"required": True, "content": sent},
                "responses": {"200": {"description": "", "content": {"application/json": media}}},
            }
        }

    def add_union(self):
        branches = [self._reference(), self._reference(), {"type": "string"}]
        self._model()["properties"][self._name("either")] = {
            self._any(["anyOf", "oneOf"]): branches
        }

    def add_rival_name(self):
        name = self._any(self._schemas).swapcase().lower()
        self._schemas[name] = {"type": "object", "properties": {"rival": self._value()}}

    def add_major(self):
        self._files["spec/v2/openapi.yaml"] = self._document() + "servers: [{url: /v2}]\n"

    def describe(self):
        self._any([self._model(), self._operation()])["description"] = self._name("`Words` ")

    def give_example(self):
        model = self._model()
        model["example"] = {self._any(model["properties"]): self._any([1, 1.0, True, "1", 10**30])}

    def require(self):
        model = self._model()
        model["required"] = [self._any(model["properties"])]

    def retype(self):
        properties = self._model()["properties"]
        properties[self._any(properties)] = self._value()

    def reorder(self):
        for table in (self._model()["properties"], self._schemas, self._paths):
            for name in self._chance.sample(list(table), len(table)):
                table[name] = table.pop(name)

    def rename_schema(self):
        old, new = self._any(self._schemas), self._name("Renamed")
        self._schemas[new] = self._schemas.pop(old)
        self._redirect(old, new)

    def delete_schema(self):
        del self._schemas[name := self._any(self._schemas)]
        self._redirect(name, self._any(self._schemas))

    def delete_property(self):
        properties = self._model()["properties"]
        del properties[self._any(properties)]

    def delete_operation(self):
        del self._paths[self._any(self._paths)]

    def change_visibility(self):
        """Of all that need the first scope, so that examples no longer show it."""
        self._files.pop("spec/v2/openapi.yaml", None)  # It would still name the scope.
        security = self._operation()["security"] = [{"key": SCOPES[:1]}]
        for item in self._paths.values():
            item["post"]["x-hidden"] = item["post"]["security"] == security

    def change_encoding(self):
        for item in self._paths.values():
            if form := item["post"]["requestBody"]["content"].get(MEDIA_TYPES[1]):
                names = self._schemas[form["schema"]["$ref"].rpartition("/")[2]]["properties"]
                form["encoding"] = {name: {"style": "deepObject"} for name in list(names)[:1]}

    def change_overlay(self):
        update = {"properties": {self._name("laid"): copy.deepcopy(self._any(LEAVES))}}
        self._files["spec/v1/overlay.yaml"] = {
            "overlay": "1.0.0",
            "info": {"title": "", "version": "1"},
            "actions": [{"target": "$.components.schemas.*", "update": update}],
        }

    def change_settings(self):
        self._files["pyproject.toml"] = f'[tool.apivow]\npython_package = "{self._name("kit")}"\n'


def outcome(project):
    """All but the last lines, which count the files that changed."""
    result = generate(project, "--warnings")
    problems = [line for line in result.stderr.splitlines() if not line.endswith(" s")]
    return result.exit_code, problems, result.exit_code or files_of(project)


@pytest.mark.slow
def test_after_any_edit_the_bytes_and_warnings_are_those_of_a_first_run(tmp_path, monkeypatch):
    chance, project = random.Random(SEED), Project(tmp_path / "edited")
    spec = Spec(chance)
    assert outcome(spec._write(project))[0] == 0
    edits = [name for name in vars(Spec) if not name.startswith("_")]
    reused = set()

    def keep(memo, key, result, real=Memo.keep):
        reused.update([edit] * (result in memo._earlier.get(key, ()) and any(result.reads)))
        return real(memo, key, result)

    monkeypatch.setattr(Memo, "keep", keep)
    for edit in chance.sample(edits, len(edits)):
        getattr(spec, edit)()
        again, first = (outcome(spec._write(own)) for own in (project, Project(tmp_path / edit)))
        assert again == first, edit
        assert first[0] == 0, first[1]
    assert len(reused) > len(edits) / 2
